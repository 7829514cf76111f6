"""Columns that the person who checks must not see: people tend to agree with what they read."""

import re

import polars as pl

_NAMES_AN_ANSWER = re.compile(
    r"^p_|label|predict|confidence|probabilit|logit|logprob|rationale|reasoning|explanation"
    r"|(^|[\W_])(pred|prob|proba|probs|true|truth|gold)($|[\W_\d])",
    re.IGNORECASE,
)
_SPELLINGS_OF_A_CLASS = 3
_LEAST_KAPPA = 0.2  # Where agreement is called "fair" (Landis and Koch).


def may_give_away(column: pl.Series, predicted: pl.Series) -> bool:
    """Whether a column may reveal a label. `predict` marks the model's inputs with `data_`."""
    if _NAMES_AN_ANSWER.search(column.name) and not column.name.startswith("data_"):
        return True
    cells = column.str.to_lowercase().str.strip_chars(" .\"'")
    pairs = pl.DataFrame({"cell": cells, "predicted": predicted.str.to_lowercase()}).drop_nulls()
    return len(pairs) > 0 and (_restates(pairs) or _is_another_opinion(pairs))


def _restates(pairs: pl.DataFrame) -> bool:
    """Whether the cells are the predictions in another form, such as `Answer: spam` or a code."""
    n_cells, n_classes = (each.n_unique() for each in pairs)
    are_few = n_cells <= min(_SPELLINGS_OF_A_CLASS * n_classes, len(pairs) / 2)
    is_recoded = n_classes > 1 and are_few and pairs.n_unique() == n_cells
    return is_recoded or pairs["cell"].equals(pairs["predicted"])


def _is_another_opinion(pairs: pl.DataFrame) -> bool:
    """Whether the cells name the predicted class more often than by chance.

    Where the classes are numbers, so may any feature that the model rightly leans on.
    """
    if not pairs["predicted"].cast(pl.Float64, strict=False).has_nulls():
        return False
    cells, classes = (each.rename("name").value_counts(normalize=True) for each in pairs)
    both = cells.join(classes, on="name")
    chance = float(both["proportion"].dot(both["proportion_right"]) or 0)
    agreement = len(pairs.filter(cell=pl.col("predicted"))) / len(pairs)
    return agreement - chance > _LEAST_KAPPA * (1 - chance)
