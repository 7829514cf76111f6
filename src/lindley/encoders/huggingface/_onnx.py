"""Vectors of words and texts through ONNX Runtime, which needs no torch."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, LindleyError
from lindley.core.items import Items, Texts
from lindley.core.threads import in_parallel, one_thread
from lindley.encoders._encoding import Encoding
from lindley.encoders.huggingface._checkpoint import CONFIG, GRAPHS, Checkpoint
from lindley.encoders.huggingface._file_tokenizer import FileTokenizer
from lindley.encoders.huggingface._reader import Reader
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._windows import Window, batches, pooling_matrix

# Larger batches are slower, since their states no longer fit in the processor's cache.
_BATCH_TOKENS = 384
_STATES = ("last_hidden_state", "token_embeddings")
_INPUTS: dict[str, Callable[[Ints], Ints]] = {
    "input_ids": np.asarray,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda tokens: np.indices(tokens.shape)[1],
}
_INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


class OnnxEncoder:
    """An exported model's last layer. A text's vector does not depend on the texts beside it."""

    def __init__(self, settings: Settings) -> None:
        self._checkpoint = checkpoint = settings.checkpoint
        with _explained(checkpoint):
            self._session = session = _session(checkpoint)
            tokenizer, config = FileTokenizer(checkpoint), checkpoint.json(CONFIG)
        self._inputs = {each.name: _INTEGERS.get(each.type) for each in session.get_inputs()}
        outputs = [each.name for each in session.get_outputs()]
        self._outputs = [name for name in outputs if name in _STATES][:1]
        unknown = [name for name, kind in self._inputs.items() if name not in _INPUTS or not kind]
        if unknown or not self._outputs:
            fault = f"needs the input {unknown[0]}" if unknown else f"gives only {outputs[0]}"
            raise InputError(
                f"{checkpoint.source} {fault}. Export a text encoder for feature extraction, so "
                f"that it takes input_ids and gives {_STATES[0]}, or use hf:."
            )
        self._reader = Reader(settings, tokenizer, config.get("max_position_embeddings"))
        self._batch_tokens = 1 if self._mixes_rows() else _BATCH_TOKENS
        (sample,) = self.encode(Texts(("a",)), [0], lambda _: None)
        self.facts = {
            "depth": config.get("num_hidden_layers") or config.get("n_layers") or 0,
            **self._reader.facts,
            "width": sample.vectors.shape[1],
            "new_weights": [],
        }

    def encode(
        self, items: Items, layers: Sequence[int], advance: Callable[[float], None]
    ) -> list[Encoding]:
        windows, notices = self._reader.windows(items)
        n_tokens = sum(len(window.tokens) for window in windows)
        # Padding would change the order of sums, and with it a vector's last digits.
        planned = batches(windows, may_pad=False, overhead=1, budget=self._batch_tokens)
        sums: Floats | None = None
        with in_parallel(self._pooled, planned) as results:
            for batch, (rows, pooled) in zip(planned, results, strict=True):
                if sums is None:
                    sums = np.zeros((len(items), pooled.shape[1]))
                sums[rows] += pooled
                advance(len(batch) * len(batch[0].tokens) / n_tokens)
        assert sums is not None
        if pipeline := self._reader.pipeline:
            sums = pipeline.finish(sums, trained_output=True)
        return [Encoding(sums.astype(np.float32), notices)]

    @one_thread()  # That is also where work in the background learns of Ctrl+C.
    def _pooled(self, batch: list[Window]) -> tuple[Ints, Floats]:
        """In float64, so that it does not matter which parts of a long text share a batch."""
        states = self._states(np.array([window.tokens for window in batch]))
        rows, pool = pooling_matrix(batch, states.shape[1])
        return rows, pool @ states.reshape(-1, states.shape[2]).astype(np.float64)

    def _states(self, tokens: Ints) -> Floats:
        """`[window, token, feature]`, computed on the calling thread alone."""
        inputs = {name: _INPUTS[name](tokens).astype(kind) for name, kind in self._inputs.items()}
        with _explained(self._checkpoint):
            return np.asarray(self._session.run(self._outputs, inputs)[0])

    def _mixes_rows(self) -> bool:
        """Whether states depend on the rest of the batch, as under dynamic quantisation."""
        sample = self._reader.splitter.sample
        others = np.linspace(0, max(sample), 8 * len(sample), dtype=np.int64)
        tokens = np.vstack([sample, others.reshape(8, -1)])
        alone = np.concatenate([self._states(row[None]) for row in tokens])
        return bool(np.linalg.norm(self._states(tokens) - alone) > 1e-5 * np.linalg.norm(alone))


kept_encoder = lru_cache(maxsize=1)(OnnxEncoder)
"""For a small model that one run needs many times: for texts, class names, and more texts."""


@contextmanager
def _explained(checkpoint: Checkpoint) -> Iterator[None]:
    """The errors of ONNX Runtime and of tokenizers have no base class but `Exception`."""
    try:
        yield
    except LindleyError:
        raise
    except Exception as error:
        raise InputError(
            f"{checkpoint.source} cannot be run ({error}). If a file is damaged, download or "
            "export it again."
        ) from error


def _session(checkpoint: Checkpoint) -> Any:
    # Unless told otherwise before its import, ONNX Runtime reports each use to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    if (name := next(filter(checkpoint.file, GRAPHS), None)) is None:
        raise InputError(
            f"{checkpoint.source} has neither {' nor '.join(GRAPHS)}. Choose a model that was "
            f"exported to ONNX, or use hf:{checkpoint.source}."
        )
    checkpoint.file(f"{name}_data")  # A large model's weights lie beside its graph.
    path = checkpoint.file(name)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
