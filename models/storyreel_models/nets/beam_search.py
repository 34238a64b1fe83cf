"""The likeliest story that repeats no phrase, a sentence at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import torch
from torch import Tensor

from storyreel_models.nets.story_words import END, MAX_WORDS, PAD, UNKNOWN, StoryWords
from storyreel_models.nets.two_channel import Encoded, State, TwoChannel, padded
from storyreel_models.vectors import Vectors

WIDTH = 3
PHRASE_WORDS = 4
"""No run of so many words occurs twice in a story."""
STRAY_COST = 3.0
"""Taken from a word's log chance for each run of one to three words that it ends and no guide has."""
MIN_WORDS = 3

Words = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class _Finished:
    words: Words
    log_chance: float
    """The mean over its words and its end."""
    state: State


class _Runs:
    """The runs of words in some sentences, looked up by all but their last word."""

    def __init__(self, *lengths: int) -> None:
        self._lengths = lengths
        self._endings: defaultdict[Words, list[int]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._endings)

    def add(self, words: Words) -> None:
        for length in self._lengths:
            for end in range(length - 1, len(words)):
                self._endings[words[end + 1 - length : end]].append(words[end])

    def endings(self, words: Words) -> list[list[int]]:
        """For each length that `words` can start, the words that would complete a run."""
        starts = (words[len(words) + 1 - length :] for length in self._lengths if length <= len(words) + 1)
        return [self._endings.get(start, []) for start in starts]


class _Story:
    """What has been written so far. A phrase may span a comma, or two sentences."""

    def __init__(self, vocabulary: StoryWords) -> None:
        self._unpunctuated = vocabulary.unpunctuated
        self._phrases = _Runs(PHRASE_WORDS)
        self._sentences: set[Words] = set()
        self._last: Words = ()

    def add(self, sentence: Words) -> None:
        words = self._last + self._unpunctuated(sentence)
        self._phrases.add(words)
        self._sentences.add(sentence)
        self._last = words[1 - PHRASE_WORDS :]

    def repeats(self, words: Words) -> list[int]:
        """What would repeat something if it came after `words`, the start of the next sentence."""
        recent, own = self._last + self._unpunctuated(words), _Runs(PHRASE_WORDS)
        own.add(recent)
        phrases = chain(*self._phrases.endings(recent), *own.endings(recent))
        # Inside a sentence even a pair of words said twice reads as a stutter.
        pairs = (after for before, after in pairwise(words) if before == words[-1])
        return [*phrases, *pairs, *words[-1:], *([END] if words in self._sentences else [])]


@torch.inference_mode()
def write_story(
    model: TwoChannel,
    pictures: Vectors,
    evidence: Sequence[Sequence[str]],
    guides: Sequence[Sequence[str]] = (),
) -> Iterator[str]:
    """A sentence a picture, as each story of `evidence` and `guides` has.

    The model reads the evidence. The search leaves the guides' words only where the model is sure.
    """
    device = model.embedding.weight.device
    ids = padded([model.words.encode(sentence) for story in evidence for sentence in story])
    ids = ids.view(1, len(evidence), len(pictures), ids.shape[1])
    encoded = model.encode(torch.tensor(pictures, device=device)[None], ids.to(device))
    said, state = _Story(model.words), None
    for photo in range(len(pictures)):
        guided = _Runs(*range(1, PHRASE_WORDS))
        for story in guides:
            guided.add((END, *model.words.encode(story[photo])))
        best = _search(model, encoded[0, torch.full((WIDTH,), photo)], state, partial(_steer, said, guided))
        said.add(best.words)
        state = best.state if model.config.glac else None
        yield model.words.spell(best.words)


def _steer(said: _Story, guided: _Runs, words: Words, log_chances: Tensor) -> None:
    """Changes, in place, the log chances of the word after `words`."""
    for endings in guided.endings((END, *words)) if guided else ():
        log_chances -= STRAY_COST
        log_chances[endings] += STRAY_COST
    log_chances[[PAD, UNKNOWN, *said.repeats(words)]] = -torch.inf


def _search(
    model: TwoChannel, encoded: Encoded, state: State | None, steer: Callable[[Words, Tensor], None]
) -> _Finished:
    device = encoded.given.device
    beams: list[Words] = [()] * WIDTH
    totals = torch.tensor([0.0] + [-torch.inf] * (WIDTH - 1), device=device)
    finished: list[_Finished] = []
    # Until no beam is doing better, word for word, than a finished sentence.
    while not finished or totals[0] / len(beams[0]) > max(each.log_chance for each in finished):
        previous = torch.tensor([words[-1] if words else END for words in beams], device=device)
        logits, state = model.step(encoded, previous, state)
        chances = totals[:, None] + logits.log_softmax(dim=-1)
        for words, row in zip(beams, chances, strict=True):
            steer(words, row)
        ends, chances[:, END] = chances[:, END].tolist(), -torch.inf
        if len(beams[0]) == MAX_WORDS:
            chances.fill_(-torch.inf)
        totals, picks = chances.flatten().topk(WIDTH)
        stuck = not totals.isfinite().any()
        finished += [
            _Finished(words, end / (len(words) + 1), _rows(state, torch.full((WIDTH,), row)))
            for row, (words, end) in enumerate(zip(beams, ends, strict=True))
            if stuck or (len(words) >= MIN_WORDS and end > totals[-1])
        ]
        rows, added = picks // chances.shape[1], picks % chances.shape[1]
        beams = [(*beams[row], word) for row, word in zip(rows.tolist(), added.tolist(), strict=True)]
        state = _rows(state, rows)
    return max(finished, key=lambda each: each.log_chance)


def _rows(state: State, rows: Tensor) -> State:
    return state[:, rows] if isinstance(state, Tensor) else (state[0][:, rows], state[1][:, rows])
