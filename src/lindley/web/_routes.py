"""The page's requests. Each reads its arguments, makes one call to the session, and shows it."""

import io
import tempfile
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import polars as pl
from PIL import Image
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Route

from lindley.core.errors import muted_notices
from lindley.encoders import pictures_of
from lindley.labelling import model_of, novelty_of
from lindley.labelling.live import LiveSession, Monitor
from lindley.store import write_csv
from lindley.study.predict import predictions_table
from lindley.web._arguments import Arguments
from lindley.web._examples import contents_of
from lindley.web._progress import progress_of

_PAGE_OF_HISTORY = 50
_PICTURE_SIDE = 1024
# The machine's own table may be wrong: some Windows machines call scripts plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class Page:
    """What one server shows of a session, whose answers are saved to `out`."""

    def __init__(self, session: LiveSession, monitor: Monitor, out: Path) -> None:
        self.session, self.monitor, self.out = session, monitor, out
        self._replies: dict[object, Any] = {}
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def routes(self) -> list[BaseRoute]:
        """They are the page's own, and no public interface."""
        handlers: dict[str, Callable[[Arguments], Any]] = {
            "GET /": self._page,
            "GET /next": self._next,
            "GET /example": self._example,
            "GET /picture": self._picture,
            "POST /answer": self._answer,
            "GET /history": self._history,
            "POST /rename": self._rename,
            "GET /undo": self._last_action,
            "POST /undo": self._undo,
            "GET /progress": self._progress,
            "GET /suspects": self._suspects,
            "GET /check": self._check,
            "POST /check": self._start_check,
            "DELETE /check": self._discard_check,
            "GET /download": self._download,
        }
        for file in Path(__file__).with_name("static").iterdir():
            handlers[f"GET /static/{file.name}"] = partial(_static, file)
        routes: list[BaseRoute] = []
        for request, handler in handlers.items():
            method, path = request.split()
            handler = handler if method == "GET" else partial(self._once, handler)
            routes.append(Route(path, _endpoint(handler), methods=[method]))
        return routes

    def _once(self, action: Callable[[Arguments], Any], arguments: Arguments) -> Any:
        """Do an action, and add what can now be undone. A retry gets the first try's reply."""
        request = arguments.request
        with self._turns[request.tab]:
            if request not in self._replies:
                self._replies[request] = action(arguments) | self._last_action(arguments)
            return self._replies[request]

    def _page(self, _: Arguments) -> Response:
        templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
        name, kind = self.session.dataset.name, self.session.workspace.label_type
        page = templates.get_template("page.html").render(name=name, out=self.out, kind=kind)
        return HTMLResponse(page.encode(errors="replace"))

    def _next(self, arguments: Arguments) -> Any:
        if query := arguments.get("search", str, ""):
            found = self.session.search(query)
            return {"example": self._shown(next(map(int, found), None)), "n_found": len(found)}
        return {"example": self._shown(self.session.upcoming())}

    def _example(self, arguments: Arguments) -> Any:
        return {"example": self._shown(self._position(arguments))}

    def _picture(self, arguments: Arguments) -> Response:
        """Drawn afresh from the pool's pixels, so no request can name a file."""
        dataset, file = self.session.dataset, io.BytesIO()
        rows = dataset.item_rows[dataset.train[[self._position(arguments)]], 0]
        if not (pictures := pictures_of(dataset.items, rows, _PICTURE_SIDE)):
            raise HTTPException(404)
        Image.fromarray(pictures[0]).save(file, "png", compress_level=1)
        return Response(file.getvalue(), media_type="image/png")

    def _answer(self, arguments: Arguments) -> Any:
        position = self._position(arguments)
        self.session.answer(
            arguments.request,
            position,
            arguments.get("label", str | None),
            version=arguments.version,
            known=[*map(str, arguments.get("known", list, []))],
            is_review=arguments.get("is_review", bool, False),
        )
        return {"answer": self.session.answer_of(position)}

    def _history(self, arguments: Arguments) -> Any:
        positions = self.session.history(arguments.get("answer", str | None, None))
        start = arguments.count("start", 0)
        shown = positions[start : start + _PAGE_OF_HISTORY]
        rows = [
            content | {"answer": self.session.answer_of(content["position"])}
            for content in contents_of(self.session.dataset, shown, briefly=True)
        ]
        return {"rows": rows, "n_rows": len(positions)}

    def _rename(self, arguments: Arguments) -> Any:
        name = self.session.rename(
            arguments.request,
            arguments.get("old", str),
            arguments.get("new", str),
            n_rows=arguments.count("n_rows"),
            merges=arguments.get("merges", bool, False),
        )
        return {"answer": name}

    def _last_action(self, arguments: Arguments) -> dict[str, Any]:
        if (action := self.session.last_action(arguments.request.tab)) is None:
            return {"undo": None}
        return {"undo": {key: getattr(action, key) for key in ("id", "description", "position")}}

    def _undo(self, arguments: Arguments) -> Any:
        self.session.undo(arguments.request.tab, arguments.get("action", str))
        return {}

    def _progress(self, arguments: Arguments) -> Any:
        return progress_of(self.session, self.monitor, arguments.share("target", 0.9))

    def _suspects(self, _: Arguments) -> Any:
        suspects = self.session.suspects().to_dicts()
        return {"suspects": suspects, "n_labels": len(self.session.labels.labelled)}

    def _check(self, _: Arguments) -> dict[str, Any]:
        # The version is read first: if the check changes in between, an action on it is refused.
        version, check, labels = self.session.check_version, self.session.check, self.session.labels
        if check is None:
            return {"check": {"version": version, "is_drawn": False}}
        left = check.unlabelled(labels.dataset)
        shares = [] if len(left) else check.shares(labels).rows()
        return {
            "check": {
                "version": version,
                "is_drawn": True,
                "limit": f"{100 * check.max_error:g}%",
                "n_checks": len(check.positions),
                "n_left": len(left),
                "finding": "" if len(left) else repr(check.finding(labels)),
                "shares": [
                    (name, f"{share:.1%}", f"{low:.1%} to {high:.1%}")
                    for name, share, low, high in shares
                ],
            },
            "example": self._shown(next(map(int, left), None)),
        }

    def _start_check(self, arguments: Arguments) -> Any:
        max_error, budget = arguments.share("max_error"), arguments.count("budget")
        self.session.start_check(arguments.request, max_error, budget, arguments.version)
        return self._check(arguments)

    def _discard_check(self, arguments: Arguments) -> Any:
        self.session.replace_check(arguments.request, None, arguments.version)
        return self._check(arguments)

    def _download(self, arguments: Arguments) -> Response:
        self.session.require_encoded()
        workspace = self.session.workspace.with_votes_combined()
        dataset = workspace.dataset
        with tempfile.TemporaryDirectory() as folder, muted_notices():
            match arguments.get("file", str):
                case "model.lindley":
                    model = model_of(workspace, *workspace.calibrated, "bits", ())
                    model.save(file := Path(folder, "model.lindley"))
                    return Response(file.read_bytes(), media_type="application/octet-stream")
                case "labels.csv":
                    table = workspace.labels.table()
                case "predictions.csv":
                    predicted = workspace.predicted()
                    novelty = novelty_of(workspace)(workspace.learner.vectors, predicted)
                    answers = workspace.columns(predicted)
                    answers.append(pl.Series("novelty", novelty, pl.Float32))
                    table = predictions_table(dataset, dataset.train, answers)
                case "certified.csv":
                    table = self.session.certified(arguments.version)
                case _:
                    raise HTTPException(404)
            write_csv(table, file := Path(folder, "table.csv"), for_spreadsheet=True)
            return Response(file.read_bytes(), media_type="text/csv")

    def _position(self, arguments: Arguments) -> int:
        if (position := arguments.count("position")) >= len(self.session.dataset.train):
            raise HTTPException(404, "The pool has no such row.")
        return position

    def _shown(self, position: int | None) -> dict[str, Any] | None:
        if position is None:
            return None
        [content] = contents_of(self.session.dataset, np.array([position]))
        card = self.session.card(position)._asdict()
        described = self.session.workspace.learner.priors.descriptions
        choices = [{"label": name, "description": described.get(name)} for name in card["classes"]]
        return content | card | {"choices": choices}


def _static(file: Path, _: Arguments) -> Response:
    return Response(file.read_bytes(), media_type=_MEDIA_TYPES.get(file.suffix))


def _endpoint(handler: Callable[[Arguments], Any]) -> Callable[[Request], Awaitable[Response]]:
    """Each request has a thread of its own, so slow work never holds up an answer."""

    async def respond(request: Request) -> Response:
        body = await request.body()
        arguments = Arguments.of_json(body) if body else Arguments(request.query_params)
        result = await run_in_threadpool(handler, arguments)
        return result if isinstance(result, Response) else JSONResponse(result)

    return respond
