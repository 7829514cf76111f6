"""A model's `tokenizer.json`, read without transformers."""

from collections.abc import Sequence
from typing import Any

from lindley.core.errors import InputError
from lindley.encoders.huggingface._checkpoint import TOKENIZER, TOKENIZER_CONFIG, Checkpoint


class FileTokenizer:
    """The part of the interface of transformers' tokenizers that `Splitter` uses."""

    is_fast = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        import tokenizers

        if (path := checkpoint.file(TOKENIZER)) is None:
            raise InputError(
                f"{checkpoint.source} has no {TOKENIZER}. Save the model's own tokenizer there, "
                "with save_pretrained."
            )
        self._inner = inner = tokenizers.Tokenizer.from_file(str(path))
        # The file keeps the settings of its last use, which may cut every text short.
        inner.no_truncation()
        inner.no_padding()
        inner.encode_special_tokens = True  # `[SEP]` in a text is ordinary text.
        config = checkpoint.json(TOKENIZER_CONFIG) or {}
        self.model_max_length = config.get("model_max_length")
        self.unk_token_id, self.pad_token_id, self.bos_token_id, self.eos_token_id = (
            self._id_of(config.get(f"{role}_token")) for role in ("unk", "pad", "bos", "eos")
        )
        added = inner.get_added_tokens_decoder()
        self.all_special_ids = [number for number, token in added.items() if token.special]
        self.vocab_size = inner.get_vocab_size(with_added_tokens=False)
        self.decode, self.convert_ids_to_tokens = inner.decode, inner.id_to_token

    def __call__(
        self, texts: Sequence[str], *, add_special_tokens: bool = True, **_: bool
    ) -> dict[str, list[Any]]:
        found = [self._inner.encode(text, add_special_tokens=add_special_tokens) for text in texts]
        return {
            "input_ids": [each.ids for each in found],
            "offset_mapping": [each.offsets for each in found],
        }

    def convert_tokens_to_ids(self, tokens: Sequence[str]) -> list[int | None]:
        """None for a token that the vocabulary lacks."""
        return list(map(self._inner.token_to_id, tokens))

    def _id_of(self, token: str | dict[str, Any] | None) -> int | None:
        content = token["content"] if isinstance(token, dict) else token
        return self._inner.token_to_id(content) if content else None
