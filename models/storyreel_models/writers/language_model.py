"""The writer's language model: picture tokens and a request in, sentences out."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from storyreel_models.runtime.hub import WRITER, load_pretrained
from storyreel_models.story import Progress
from storyreel_models.vectors import Vectors

MAX_SENTENCE_TOKENS = 32
_BATCH = 16
_TEMPERATURE = 0.7
_MIN_RELATIVE_CHANCE = 0.15
"""A sampled word is at least this likely beside the likeliest."""

# The model's chat template, for one picture that is not split into tiles.
_BEFORE_PICTURE = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER_PICTURE = "<fake_token_around_image>"
_BEFORE_ANSWER = "<end_of_utterance>\nAssistant:"
_END = "<end_of_utterance>"


@dataclass(frozen=True, slots=True)
class Prompt:
    picture: Vectors
    """(64, 576), from the writer's vision tower."""
    request: str


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    log_chance: float
    """The mean over its tokens."""


class LanguageModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        writer = load_pretrained("SmolVLMForConditionalGeneration", WRITER, _fastest_dtype())
        self.decoder, self.head = writer.model.text_model, writer.lm_head
        self.to("cuda" if torch.cuda.is_available() else "cpu")
        path = str(WRITER.folder() / "tokenizer.json")
        self._template, self._words = Tokenizer.from_file(path), Tokenizer.from_file(path)
        self._words.encode_special_tokens = True  # A user's sentence is never read as the template.
        self._stops = self._tensor([self._template.token_to_id(token) for token in (".", "!", _END)])

    @torch.inference_mode()
    def draft(self, prompts: Sequence[Prompt], count: int, progress: Progress) -> list[list[Draft]]:
        """Up to `count` whole sentences a prompt: the likeliest, then seeded samples."""
        drafts = []
        for start in range(0, len(prompts), _BATCH):
            batch = prompts[start : start + _BATCH]

            def report(fraction: float, start: int = start, size: int = len(batch)) -> None:
                progress((start + fraction * size) / len(prompts))

            drafts += self._draft_batch(batch, count, report)
        return drafts

    def _draft_batch(self, prompts: Sequence[Prompt], count: int, progress: Progress) -> list[list[Draft]]:
        inputs, mask = _left_padded([self._embedded(prompt) for prompt in prompts])
        output = self.decoder(
            inputs_embeds=inputs, attention_mask=mask, position_ids=_positions(mask), use_cache=True
        )
        # Each prompt is read once, and its drafts share what was read.
        going = torch.arange(len(prompts) * count, device=mask.device)
        kept = going // count
        generator = torch.Generator(mask.device).manual_seed(0)
        written: list[list[tuple[int, float]]] = [[] for _ in going]
        drafts: list[list[Draft]] = [[] for _ in prompts]
        log_chances = self.head(output.last_hidden_state[:, -1]).float().log_softmax(dim=-1)[kept]
        for step in range(MAX_SENTENCE_TOKENS):
            progress(step / MAX_SENTENCE_TOKENS)
            tokens = _next_tokens(log_chances, going % count == 0, generator)
            ended = torch.isin(tokens, self._stops)
            for n, (row, token) in enumerate(zip(going.tolist(), tokens.tolist(), strict=True)):
                written[row].append((token, float(log_chances[n, token])))
                if ended[n]:
                    ids, chances = zip(*written[row], strict=True)
                    drafts[row // count].append(
                        Draft(self._words.decode(list(ids)).strip(), sum(chances) / len(ids))
                    )
            if ended.all():
                break
            going, kept = going[~ended], kept[~ended]
            if step == 0 or ended.any():
                output.past_key_values.batch_select_indices(kept)
            mask = nn.functional.pad(mask[kept], (0, 1), value=1)
            output = self.decoder(
                input_ids=tokens[~ended, None],
                attention_mask=mask,
                position_ids=_positions(mask)[:, -1:],
                cache=output.past_key_values,
                use_cache=True,
            )
            log_chances = self.head(output.last_hidden_state[:, -1]).float().log_softmax(dim=-1)
            kept = torch.arange(len(going), device=mask.device)
        return drafts

    def _embedded(self, prompt: Prompt, answer: Sequence[int] = ()) -> Tensor:
        before = self._template.encode(_BEFORE_PICTURE, add_special_tokens=False).ids
        after = [
            *self._template.encode(_AFTER_PICTURE, add_special_tokens=False).ids,
            *self._words.encode(prompt.request, add_special_tokens=False).ids,
            *self._template.encode(_BEFORE_ANSWER, add_special_tokens=False).ids,
            *answer,
        ]
        first, last = (self.decoder.embed_tokens(self._tensor(ids)) for ids in (before, after))
        return torch.cat([first, torch.tensor(prompt.picture).to(first), last])

    def _tensor(self, ids: Sequence[int]) -> Tensor:
        return torch.tensor(ids, device=self.head.weight.device)


def _fastest_dtype() -> torch.dtype:
    if torch.cuda.is_available():
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def _left_padded(rows: list[Tensor]) -> tuple[Tensor, Tensor]:
    ones = [torch.ones(len(row), dtype=torch.long, device=row.device) for row in rows]
    inputs, mask = (pad_sequence(each, batch_first=True, padding_side="left") for each in (rows, ones))
    return inputs, mask


def _positions(mask: Tensor) -> Tensor:
    return (mask.cumsum(dim=1) - 1).clamp(min=0)


def _next_tokens(log_chances: Tensor, greedy: Tensor, generator: torch.Generator) -> Tensor:
    best, tokens = log_chances.topk(8)
    chances = (best - best[:, :1]).exp()
    weights = chances.where(chances >= _MIN_RELATIVE_CHANCE, 0) ** (1 / _TEMPERATURE)
    picks = torch.multinomial(weights, 1, generator=generator).where(~greedy[:, None], 0)
    return tokens.gather(1, picks)[:, 0]
