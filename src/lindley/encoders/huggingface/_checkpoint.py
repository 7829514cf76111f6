"""Finding a model's files, in a folder or on the Hub, and fixing their revision."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lindley.core.digests import digest, file_digest
from lindley.core.errors import InputError, require_extra
from lindley.core.values import plain

CONFIG, TOKENIZER, TOKENIZER_CONFIG = "config.json", "tokenizer.json", "tokenizer_config.json"
MODULES = "modules.json"
GRAPHS = ("onnx/model.onnx", "model.onnx")
_MODEL_FILES = (".json", ".safetensors", ".txt", ".model", ".spm", ".codes")
_TEMPLATE = ".jinja"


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

    def file(self, name: str) -> Path | None:
        """One of its files, downloaded if need be; None if it has no such file."""
        if not self.on_hub:
            return path if (path := Path(self.source, name)).is_file() else None
        from huggingface_hub import errors, hf_hub_download

        if self._is_known_to_lack(name):
            return None
        try:
            return Path(hf_hub_download(self.source, name, revision=self.revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except errors.LocalEntryNotFoundError as error:
            # The Hub's client remembers the files that a model lacks, for use offline. It takes a
            # mirror's bare 404 for a failed connection, so those we remember ourselves.
            cause = error.__cause__
            if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code == 404:
                with suppress(OSError):
                    self._mark_of_absence(name).touch()
                return None
            raise InputError(
                f"Whether {self.source} has a {name}, which would change its vectors, cannot be "
                "told, since the Hugging Face Hub cannot be reached or does not say. Run once with "
                "a connection, or give the model's folder."
            ) from error

    def has_text_half(self) -> bool:
        """Whether a model for images also reads texts, as CLIP does."""
        return "text_config" in self.json(CONFIG)

    def needs_the_hub(self, name: str) -> bool:
        """Whether `file` would have to ask the Hub."""
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.source, name, revision=self.revision)
        return not isinstance(cached, str) and not self._is_known_to_lack(name)

    def _is_known_to_lack(self, name: str) -> bool:
        from huggingface_hub import errors, get_cached_repo_tree, try_to_load_from_cache

        cached = try_to_load_from_cache(self.source, name, revision=self.revision)
        if cached is not None:
            return not isinstance(cached, str)
        with suppress(errors.CachedRepoTreeNotFoundError):  # `hf download` keeps a list.
            listed = get_cached_repo_tree(self.source, revision=self.revision)
            return all(each.path != name for each in listed)
        with suppress(OSError):
            return self._mark_of_absence(name).exists()
        return False

    def _mark_of_absence(self, name: str) -> Path:
        from huggingface_hub import cached_assets_path

        return cached_assets_path("lindley", "absent") / digest(self.source, self.revision, name)

    def json(self, name: str) -> Any:
        """The content of one of its JSON files; None if it has no such file."""
        path = self.file(name)
        return None if path is None else json.loads(path.read_text(encoding="utf-8"))


DEFAULT = Checkpoint(
    "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", on_hub=True, onnx=True
)
"""The encoder of `text`: all-MiniLM-L6-v2, exported in float32. Its revision never changes."""


def locate(model: str, *, onnx: bool = False) -> Checkpoint:
    """The present state of a folder, or of a model on the Hub; offline, the one last downloaded."""
    if onnx and model == DEFAULT.source:
        return DEFAULT
    _require_libraries(onnx)
    folder = Path(model).expanduser()
    if (folder / CONFIG).is_file():
        # Absolute, since a worker or a later run has a working directory of its own.
        return Checkpoint(
            str(folder.absolute()), next(_revisions(folder, onnx)), on_hub=False, onnx=onnx
        )
    if folder.exists() or model.startswith((".", "/", "~")) or model.count("/") > 1:
        raise InputError(
            f"There is no {folder / CONFIG}. Give the folder that save_pretrained wrote, or a "
            "name on the Hugging Face Hub, such as google-bert/bert-base-cased."
        )
    from huggingface_hub import hf_hub_download

    with _hub_errors(model), without_progress_bars():
        # The file lies in a folder named after the commit.
        revision = Path(hf_hub_download(model, CONFIG)).parent.name
    return Checkpoint(model, revision, on_hub=True, onnx=onnx)


def require_revision(checkpoint: Checkpoint) -> None:
    """Fail unless this very state of the model can still be had; another gives other vectors."""
    _require_libraries(checkpoint.onnx)
    source, revision = checkpoint.source, checkpoint.revision
    if checkpoint.on_hub:
        from huggingface_hub import errors, hf_hub_download

        try:
            with without_progress_bars():
                hf_hub_download(source, CONFIG, revision=revision)
        except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
            raise InputError(
                f"Revision {revision} of {source} is needed, and no other gives the same vectors. "
                "It has not been downloaded, and the Hugging Face Hub cannot be reached or does "
                "not serve it. Check the connection and HF_HUB_OFFLINE; for a gated or private "
                "model, run: hf auth login. If the revision was removed, fit again."
            ) from error
    elif not Path(source, CONFIG).is_file():
        raise InputError(
            f"The folder {source} held revision {revision} of a model, and has no {CONFIG} now. "
            "Put the model back there, or fit again with its new place."
        )
    elif revision not in _revisions(Path(source), checkpoint.onnx):
        found = next(_revisions(Path(source), checkpoint.onnx))
        raise InputError(
            f"The model in {source} has changed: revision {revision} is needed, and its files now "
            f"make revision {found}, which may give other vectors. Put the old files back, or fit "
            "again."
        )


def _require_libraries(onnx: bool) -> None:
    if not onnx:
        require_extra("transformers", "A representation by hf:", "torch", "transformers")


@contextmanager
def without_progress_bars() -> Iterator[None]:
    """Hide the Hub's bars, which are noise for small files."""
    from huggingface_hub import utils

    with utils.disable_progress_bars():  # type: ignore[attr-defined]
        yield


def _revisions(folder: Path, onnx: bool) -> Iterator[str]:
    """The folder's revision, and then the one that a model of format 1 would hold for it."""
    # sentence-transformers keeps its modules in numbered folders; a trainer's checkpoints are not.
    files = [*folder.glob("*"), *folder.glob("[0-9]*/*")]
    model = [file for file in files if file.suffix in _MODEL_FILES]
    if onnx:
        graphs = [file for name in GRAPHS for file in folder.glob(f"{name}*")]
        yield _digest_of(folder, model + graphs)
        return
    files += folder.glob("additional_chat_templates/*")
    yield _digest_of(folder, model + [file for file in files if file.suffix == _TEMPLATE])
    yield _digest_of(folder, model)


def _digest_of(folder: Path, files: list[Path]) -> str:
    found = filter(Path.is_file, files)
    return digest({file.relative_to(folder).as_posix(): file_digest(file) for file in found})


@contextmanager
def _hub_errors(model: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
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
