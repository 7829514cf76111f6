"""Finding a model's files, in a folder or on the Hub, and fixing their revision."""

import json
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lindley.core.digests import digest, file_digest
from lindley.core.errors import InputError, require_extra
from lindley.core.values import plain

CONFIG, TOKENIZER, TOKENIZER_CONFIG = "config.json", "tokenizer.json", "tokenizer_config.json"
MODULES = "modules.json"
GRAPHS = ("onnx/model.onnx", "model.onnx")
_MODEL_FILES = (".json", ".safetensors", ".txt", ".model", ".spm", ".codes")


@plain("hf.checkpoint")
@dataclass(frozen=True)
class Checkpoint:
    """One state of a model.

    Attributes:
        source: Its name on the Hub, or its folder.
        revision: The Hub's commit, or a digest of the folder's files.
        on_hub: Which of the two it is.
        onnx: Whether it is run from its ONNX export, and not by transformers.
    """

    source: str
    revision: str
    on_hub: bool
    onnx: bool = False

    @property
    def arguments(self) -> dict[str, Any]:
        """What every `from_pretrained` is given: this very state, and none of the model's code."""
        place = {"revision": self.revision} if self.on_hub else {}
        return {"pretrained_model_name_or_path": self.source, "trust_remote_code": False, **place}

    def json(self, name: str) -> Any:
        """The content of one of its JSON files; None if it has no such file."""
        path = self.file(name)
        return None if path is None else json.loads(path.read_text(encoding="utf-8"))

    def file(self, name: str, *, progress: bool = True) -> Path | None:
        """One of its files, downloaded if need be; None if it has no such file."""
        if not self.needs_the_hub(name):
            path = self._cached("snapshots", name) if self.on_hub else Path(self.source, name)
            return path if path.is_file() else None
        from huggingface_hub import errors

        try:
            return _download(self.source, name, self.revision, progress=progress)
        except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
            # The Hub's client remembers which files a model lacks, for use offline. But it takes a
            # mirror's bare 404 for a failed connection, so we remember those ourselves.
            response = getattr(error.__cause__ or error, "response", None)
            is_about_file = name != CONFIG and isinstance(error, errors.EntryNotFoundError)
            if is_about_file and getattr(response, "status_code", None) == 404:
                with suppress(OSError):
                    self._mark_of_absence(name).parent.mkdir(parents=True, exist_ok=True)
                    self._mark_of_absence(name).touch()
                return None
            raise InputError(
                f"Revision {self.revision} of {self.source} is needed, with any {name} that it "
                "has. That has not been downloaded, and the Hugging Face Hub cannot be reached or "
                "does not serve it. Check the connection and HF_HUB_OFFLINE; for a gated or "
                "private model, run: hf auth login. If the revision was removed, fit again."
            ) from error

    def needs_the_hub(self, name: str) -> bool:
        """Whether a file is neither downloaded nor known to be absent."""
        if not self.on_hub:
            return False
        # Looking in the cache ourselves spares most runs the slow import of the Hub's client.
        marks = self._cached(".no_exist", name), self._mark_of_absence(name)
        if any(map(Path.exists, (self._cached("snapshots", name), *marks))):
            return False
        from huggingface_hub import errors, get_cached_repo_tree

        with suppress(errors.CachedRepoTreeNotFoundError):  # Only `hf download` keeps this list.
            listed = get_cached_repo_tree(self.source, revision=self.revision)
            return any(each.path == name for each in listed)
        return True

    def _cached(self, part: str, name: str) -> Path:
        from huggingface_hub import constants

        model = "--".join(["models", *self.source.split("/")])
        return Path(constants.HF_HUB_CACHE, model, part, self.revision, name)

    def _mark_of_absence(self, name: str) -> Path:
        from huggingface_hub import constants

        mark = digest(self.source, self.revision, name)
        return Path(constants.HF_ASSETS_CACHE, "lindley", "absent", "default", mark)


DEFAULT = Checkpoint(
    "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", on_hub=True, onnx=True
)
"""The encoder of `text`: all-MiniLM-L6-v2, exported in float32. Its revision never changes."""

DEFAULT_FILES = (GRAPHS[0], CONFIG, TOKENIZER, TOKENIZER_CONFIG, MODULES, f"{GRAPHS[0]}_data")
"""All that loading it asks for. It lacks the last two, and that too must be known offline."""


def locate(model: str, *, onnx: bool = False) -> Checkpoint:
    """The present state of a folder, or of a model on the Hub; offline, the one last downloaded."""
    if onnx and model == DEFAULT.source:
        return DEFAULT
    _require_libraries(onnx)
    folder = Path(model).expanduser()
    if (folder / CONFIG).is_file():
        # The path is absolute, since a worker or a later run has a working directory of its own.
        revision = next(_revisions(folder, onnx))
        return Checkpoint(str(folder.absolute()), revision, on_hub=False, onnx=onnx)
    if folder.exists() or model.startswith((".", "/", "~")) or model.count("/") > 1:
        raise InputError(
            f"There is no {folder / CONFIG}. Give the folder that save_pretrained wrote, or a "
            "name on the Hugging Face Hub, such as google-bert/bert-base-cased."
        )
    return Checkpoint(model, _latest_commit(model), on_hub=True, onnx=onnx)


def require_revision(checkpoint: Checkpoint) -> None:
    """Fail unless this very state of the model can still be had; another gives other vectors."""
    _require_libraries(checkpoint.onnx)
    folder, revision = Path(checkpoint.source), checkpoint.revision
    if checkpoint.file(CONFIG) is None:
        raise InputError(
            f"{folder} held revision {revision} of a model, and has no {CONFIG} now. Put the model "
            "back there, or fit again with its new place."
        )
    if not checkpoint.on_hub and revision not in _revisions(folder, checkpoint.onnx):
        raise InputError(
            f"The model in {folder} has changed: revision {revision} is needed, and its files now "
            f"make revision {next(_revisions(folder, checkpoint.onnx))}, which may give other "
            "vectors. Put the old files back, or fit again."
        )


def _require_libraries(onnx: bool) -> None:
    if not onnx:
        require_extra("transformers", "A representation by hf:", "torch", "transformers")


def _download(model: str, name: str, revision: str | None, *, progress: bool = True) -> Path:
    from huggingface_hub import hf_hub_download, utils

    has_bar = progress and not name.endswith(".json")  # A bar for a small file is only noise.
    with nullcontext() if has_bar else utils.disable_progress_bars():  # type: ignore[attr-defined]
        return Path(hf_hub_download(model, name, revision=revision))


def _latest_commit(model: str) -> str:
    from huggingface_hub import errors

    try:
        return _download(model, CONFIG, None).parent.name  # The folder is named after the commit.
    except errors.GatedRepoError as error:
        raise InputError(
            f"{model} is gated. Accept its terms on the Hugging Face Hub, then run: hf auth login"
        ) from error
    except errors.RemoteEntryNotFoundError as error:
        raise InputError(
            f"The Hugging Face Hub has no {CONFIG} for {model}. Check the name, and that it is a "
            "model for the transformers library."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"{model!r} is neither a folder nor a model on the Hugging Face Hub. Check the name; "
            "for a private model, run: hf auth login"
        ) from error
    except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
        raise InputError(
            f"{model} has not been downloaded, and the Hugging Face Hub cannot be reached or does "
            "not serve it. Check the name, the connection and HF_HUB_OFFLINE, or give the model's "
            "folder."
        ) from error


def _revisions(folder: Path, onnx: bool) -> Iterator[str]:
    """The folder's revision, and then the one that a model of format 1 would hold for it."""
    # Numbered folders hold sentence-transformers' modules. Others may hold a trainer's checkpoints.
    files = [*folder.glob("*"), *folder.glob("[0-9]*/*")]
    model = [file for file in files if file.suffix in _MODEL_FILES]
    if onnx:
        model += [file for name in GRAPHS for file in folder.glob(f"{name}*")]
    else:
        files += folder.glob("additional_chat_templates/*")
        yield _digest_of(folder, model + [file for file in files if file.suffix == ".jinja"])
    yield _digest_of(folder, model)


def _digest_of(folder: Path, files: list[Path]) -> str:
    digests = {}
    for file in filter(Path.is_file, files):
        stat, name = file.stat(), file.relative_to(folder).as_posix()
        digests[name] = _file_digest(file, (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return digest(digests)


@cache
def _file_digest(file: Path, _version: tuple[int, ...]) -> str:
    """A run checks a folder several times, and reads its gigabytes again only if they changed."""
    return file_digest(file)
