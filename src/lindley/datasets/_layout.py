"""How a data set is read: inferred once, printed, stored with a model, and applied to new rows."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from lindley.core.errors import InputError
from lindley.core.items import (
    ColumnType,
    ImageFiles,
    Items,
    Numbers,
    Pairs,
    Sentences,
    Table,
    Texts,
)
from lindley.core.values import plain
from lindley.datasets.tables._cells import listed

_IN_WORDS = {
    "numbers": "rows of numbers",
    "table": "mixed columns",
    "texts": "texts",
    "pairs": "pairs of texts",
    "spans": "texts with spans",
    "words": "words in sentences",
    "images": "image files",
}
_PLURALS = {"category": "categories", "text": "text"}
_NAMES_LISTED = 50


@plain("schema.field")
@dataclass(frozen=True)
class Field:
    """How one column of inputs is read.

    Attributes:
        name: As in the table's header.
        type: What its cells are.
        notation: What settles a cell that could be read in two ways: a number's decimal mark, or
            a date's order, `dmy` or `mdy`.
        width: The length of its vectors.
        bounds: A number or date outside these is far outside the range that training saw.
        sizes: A number whose absolute value is outside these, and not 0, is on another scale.
        categories: Those that training saw often enough, commonest first.
        odd_share: The share of new cells that training leads one to expect outside all those.
        n_cells: The number of independent training cells that this share is worth.
    """

    name: str
    type: ColumnType
    notation: str | None = None
    width: int | None = None
    bounds: tuple[float, float] | None = None
    sizes: tuple[float, float] | None = None
    categories: tuple[str, ...] = ()
    odd_share: float | None = None
    n_cells: int = 0


@plain("schema")
@dataclass(frozen=True)
class Layout:
    """The form of the inputs; for a table also its dialect, and each column's role and type.

    Attributes:
        kind: The kind of the items.
        task: A treebank's task, or what the labels are called.
        fields: The columns of inputs, if the data were a table. For `texts`, that is one column;
            for `spans`, the text, the start and the end.
        shape: The shape of a row of `numbers`.
        label: The table's column of labels.
        id: The table's column of ids.
        header: All the table's columns, by which those of a file without a header are known.
        no_header: Whether files are known to have no header.
        layer: Where the numbers were one layer of `[row, layer, feature]`: its position, and the
            number of layers. New rows may come with all of those.
        encoding: That of a text file, unless it is one of Unicode's.
        separator: What divides a text file's lines into cells.
        roles: The table's columns of groups, splits and annotators, each after its role.
    """

    kind: Literal["numbers", "table", "texts", "pairs", "spans", "words", "images"]
    task: str
    fields: tuple[Field, ...] = ()
    shape: tuple[int, ...] | None = None
    label: str | None = None
    id: str | None = None
    header: tuple[str, ...] = ()
    no_header: bool = False
    layer: tuple[int, int] | None = None
    encoding: str | None = None
    separator: str | None = None
    roles: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        uses: dict[str, list[str]] = {}
        for field in self.fields:
            uses.setdefault(_PLURALS.get(field.type, f"{field.type}s"), []).append(field.name)
        for role, column in (("label", self.label), ("id", self.id), *self.roles):
            uses |= {f"{role}s": [column]} if column else {}
        parts = [f"{listed(names, _NAMES_LISTED)} as {use}" for use, names in uses.items()]
        parts += [f"cells between {self.separator!r}"] * (self.separator not in (None, ","))
        parts += ["no header"] * self.no_header + [f"in {self.encoding}"] * bool(self.encoding)
        used = {name for names in uses.values() for name in names}
        unused = listed(name for name in self.header if name not in used)
        return ("; ".join(parts) or _IN_WORDS[self.kind]) + (unused and f". Not used: {unused}")

    @classmethod
    def of(cls, items: Items, task: str) -> Self:
        """As much as the items themselves tell."""
        match items:
            case Numbers(values, names):
                fields = tuple(Field(name, "number") for name in names or ())
                return cls("numbers", task, fields, values.shape[1:])
            case Table(columns):
                fields = tuple(
                    Field(each.name, each.type, width=(*each.values.shape, None)[1])
                    for each in columns
                )
                return cls("pairs" if isinstance(items, Pairs) else "table", task, fields)
            case Texts(_, spans):
                return cls("spans" if spans else "texts", task)
            case Sentences():
                return cls("words", task)
            case ImageFiles():
                return cls("images", task)

    def fitting(self, items: Items, name: str) -> Items:
        """`items` with their columns in the training order; an error if they have another form."""
        found = Layout.of(items, self.task)
        if found.kind != self.kind:
            raise InputError(
                f"{name} holds {_IN_WORDS[found.kind]}, but the training data are "
                f"{_IN_WORDS[self.kind]}. Give both in the same form."
            )
        order = self._positions_in(found.fields, name) if self.fields and found.fields else None
        if isinstance(items, Table) and order is not None:
            return replace(items, columns=tuple(items.columns[at] for at in order))
        if not isinstance(items, Numbers):
            return items
        values = items.values if order is None else items.values[:, order]
        if self.layer and values.shape[1:-1] == self.layer[1:]:
            values = values[:, self.layer[0]]
        if values.shape[1:] != self.shape:
            raise InputError(
                f"The rows of the training data and of {name} have the shapes {self.shape} and "
                f"{values.shape[1:]}; they need the same."
            )
        names = tuple(field.name for field in self.fields)
        return Numbers(values, names if (len(names),) == self.shape else None)

    def _positions_in(self, fields: tuple[Field, ...], name: str) -> list[int]:
        found = {(each.name, each.type, each.width): at for at, each in enumerate(fields)}
        for each in self.fields:
            if (each.name, each.type, each.width) not in found:
                raise InputError(f"{name} lacks the {each.type} column {each.name!r}; add it.")
        return [found[each.name, each.type, each.width] for each in self.fields]
