"""A language model's own loss on some texts, while the states of one layer are edited."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.items import Items
from lindley.encoders.huggingface._loading import Loaded, device_named, load_model, quietly
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._text import TextEncoder
from lindley.encoders.huggingface._windows import batches

_MASKED_SHARE = 0.15
# The limit for a text and for a batch is low, since each token has a logit for every word.
_MOST_TOKENS = 512


class LanguageModel(TextEncoder):
    """A decoder or a masked model with its head. Its tokens and layers are the encoder's."""

    def __init__(self, settings: Settings, device: str | None) -> None:
        super().__init__(settings, device)
        if self._reader.pipeline:
            raise _refusal(settings, "sentence-transformers pools its states; add +mean")
        if self._layers.blocks is None:
            raise _refusal(settings, "its layers are not a stack of separate blocks")
        lacks_mask = self._is_masked and self._tokenizer.mask_token_id is None
        if lacks_mask or self._is_masked == self._is_decoder():
            raise _refusal(settings, "it predicts neither the next token nor masked ones")
        self._reader.limit = min(self._reader.limit, _MOST_TOKENS)

    def _load(self, settings: Settings, device: str | None) -> Loaded:
        target = device_named(device)
        self._model, missing = load_model(settings, partial(self._family, settings))
        if missing:
            raise _refusal(settings, f"its checkpoint lacks weights such as {min(missing)}")
        self._model.eval().requires_grad_(False).to(target)
        # Some heads call an inner part directly, so the hook must be on the innermost.
        embeddings = self._model.get_input_embeddings()
        *_, self._network = (
            part
            for part in self._model.modules()
            if isinstance(part, transformers.PreTrainedModel) and embeddings in part.modules()
        )
        for each in (self._network, self._model):
            each.config.use_cache = False
        return Loaded(self._network, None, [])

    def _family(self, settings: Settings, config: Any) -> Any:
        has_masked_head = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        self._is_masked = has_masked_head and not getattr(config, "is_decoder", False)
        has_head = has_masked_head or type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        if config.is_encoder_decoder or not has_head:
            raise _refusal(settings, "it is neither a decoder nor a masked language model")
        if self._is_masked:
            return transformers.AutoModelForMaskedLM
        return transformers.AutoModelForCausalLM

    @quietly()
    def losses(
        self,
        texts: Sequence[Items],
        layer: int,
        edit: Callable[[Floats], Floats],
        rng: np.random.Generator,
        advance: Callable[[float], None],
    ) -> list[Floats]:
        """For each text or sentence, the loss in nats of each token that is predicted.

        Args:
            texts: One text or sentence each. Of a long one, the first window is read.
            layer: Where the states are edited.
            edit: From `[token, feature]` to the states that take their place.
            rng: It chooses the tokens that a masked model predicts.
            advance: It is told each share that is done.
        """
        windows = [
            self._reader.windows(text)[0][0]._replace(rows=np.array([number]))
            for number, text in enumerate(texts)
        ]
        targets = [self._targets(len(window.tokens), rng) for window in windows]
        n_tokens = sum(len(window.tokens) for window in windows)
        losses: dict[int, Floats] = {}
        how: dict[str, Any] = {"may_pad": self._may_pad, "overhead": self._overhead}
        for batch in batches(windows, budget=_MOST_TOKENS, **how):
            numbers = [int(window.rows[0]) for window in batch]
            inputs = self._inputs([window.tokens for window in batch])
            is_target = torch.zeros_like(inputs["input_ids"], dtype=torch.bool)
            for row, number in enumerate(numbers):
                is_target[row, targets[number]] = True
            found, ends = self._pass(inputs, is_target, layer, edit), is_target.sum(1).cumsum(0)
            losses.update(zip(numbers, np.split(found, ends[:-1].tolist()), strict=True))
            advance(int(inputs["attention_mask"].sum()) / n_tokens)
        return [losses[number] for number in range(len(texts))]

    def _targets(self, length: int, rng: np.random.Generator) -> Ints:
        """The positions to predict: no special token around the text, nor a decoder's first."""
        own = np.arange(len(self._reader.before), length - len(self._reader.after))
        if self._is_masked:
            return rng.permutation(own)[: max(1, round(_MASKED_SHARE * len(own)))]
        return own[own > 0]

    @torch.inference_mode()
    def _pass(
        self,
        inputs: dict[str, Tensor],
        is_target: Tensor,
        layer: int,
        edit: Callable[[Floats], Floats],
    ) -> Floats:
        tokens, mask, device = inputs["input_ids"], inputs["attention_mask"], self._layers.device
        answers, is_edited, predicts = tokens[is_target], mask.bool(), is_target
        if self._is_masked:
            tokens = tokens.masked_fill(is_target, self._tokenizer.mask_token_id)
        else:
            predicts = is_target.roll(-1, dims=1)
            # The start token's state knows nothing of the text, and is huge. An edit that was
            # fitted to other states would change it more than all the others together.
            is_edited[:, 0] = False

        def change(states: Tensor) -> None:
            edited = edit(states[is_edited].float().cpu().numpy())
            states[is_edited] = torch.from_numpy(edited).to(states)

        def before_block(_: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
            change(args[0] if args else kwargs["hidden_states"])

        def before_head(_: Any, __: Any, output: Any) -> None:
            if layer == self._layers.depth:
                change(output.last_hidden_state)
            # The head can cost as much as all the blocks, so it gets only the states that predict.
            output.last_hidden_state = output.last_hidden_state[predicts][None]

        with ExitStack() as hooks:
            hooks.enter_context(self._network.register_forward_hook(before_head))
            for block in (self._layers.blocks or [])[layer : layer + 1]:
                hooks.enter_context(block.register_forward_pre_hook(before_block, with_kwargs=True))
            (logits,) = self._model(
                input_ids=tokens.to(device), attention_mask=mask.to(device), return_dict=True
            ).logits
        losses = torch.nn.functional.cross_entropy(
            logits.float(), answers.to(device), reduction="none"
        )
        return losses.cpu().numpy()


def _refusal(settings: Settings, reason: str) -> InputError:
    return InputError(
        f"--ablate measures a language model's own loss, and cannot for "
        f"{settings.checkpoint.source}: {reason}."
    )
