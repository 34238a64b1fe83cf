"""Long videos joined from captioned clips and photos, with dull stretches, title cards and repeats."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from storyreel_models.media.sampling import frame_budget
from storyreel_models.timeline import Timeline
from storyreel_train.datasets.timed import TimedSentence, TimedStory
from storyreel_train.scoring import tokenise
from storyreel_train.video.footage import Footage, Kind

_SHOTS = 10
_UNRELATED_SHOTS = 2
_CONSIDERED = 200
_DULL_SHARE = 0.25
_SHOT_S, _DULL_S, _CARD_S = (8, 25), (60, 150), (5, 20)
_CARD_TEXTS = ("Part One", "The End", "Thanks for watching", "Subscribe for more", "Later that day", "Day 2")
_CARD_COLOURS = ("black", "navy")


def draw_cards(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths: list[Path] = []
    for colour in _CARD_COLOURS:
        for text in _CARD_TEXTS:
            card = Image.new("RGB", (640, 360), colour)
            ImageDraw.Draw(card).text((320, 180), text, "white", anchor="mm", font_size=56)
            paths.append(folder / f"{len(paths)}.png")
            card.save(paths[-1])
    return paths


def join(shots: Sequence[Footage], cards: Sequence[Footage], most: int) -> list[Footage]:
    """No two videos share a shot. Plans follow from the captions alone, so every recipe gets the same."""
    generator = np.random.default_rng(0)
    words = {shot: set(tokenise(" ".join(story.text for story in shot.stories)).split()) for shot in shots}
    frequencies = Counter(word for each in words.values() for word in each)
    left = [shots[row] for row in generator.permutation(len(shots))]
    videos: list[Footage] = []
    while left and len(videos) < most:
        first, others = left[0], left[1:_CONSIDERED]
        chosen = [first, *others[:_UNRELATED_SHOTS]]
        shared = {
            shot: sum(frequencies[word] ** -0.5 for word in sorted(words[first] & words[shot]))
            for shot in others[_UNRELATED_SHOTS:]
        }
        chosen += sorted(shared, key=lambda shot: -shared[shot])[: _SHOTS - len(chosen)]
        left = [shot for shot in left if shot not in chosen]
        told = [chosen[row] for row in generator.permutation(len(chosen))]
        videos.append(_joined(f"joined-{first.name}", told, cards, generator))
    return videos


def _joined(
    name: str, told: list[Footage], cards: Sequence[Footage], generator: np.random.Generator
) -> Footage:
    parts = [
        (shot, generator.uniform(*(_DULL_S if generator.random() < _DULL_SHARE else _SHOT_S)))
        for shot in told
    ]
    for source, lengths_s in [(told, _SHOT_S), (told, _SHOT_S), (cards, _CARD_S), (cards, _CARD_S)]:
        extra = source[int(generator.integers(len(source)))], generator.uniform(*lengths_s)
        parts.insert(generator.integers(len(parts) + 1), extra)
    edges_s = [0.0, *accumulate(length_s for _, length_s in parts)]

    count = frame_budget(edges_s[-1])
    times_s = (np.arange(count) + 0.5) * edges_s[-1] / count
    frames = []
    for time_s, part in zip(times_s, np.searchsorted(edges_s, times_s) - 1, strict=True):
        shot = parts[part][0]
        looped_s = (time_s - edges_s[part]) % shot.timeline.duration_s
        frames.append((shot, int(np.abs(shot.timeline.times_s - looped_s).argmin())))

    # People tell a shot once, where it first comes, and do not tell cards.
    spans_s: dict[Footage, tuple[float, float]] = {}
    for (shot, _), span_s in zip(parts, pairwise(edges_s), strict=True):
        if shot.stories:
            spans_s.setdefault(shot, span_s)
    stories = tuple(
        TimedStory.of(TimedSentence(*span_s, shot.stories[teller].text) for shot, span_s in spans_s.items())
        for teller in range(min(len(shot.stories) for shot in told))
    )
    vectors = np.stack([shot.timeline.vectors[row] for shot, row in frames])
    origins = tuple(shot.origins[row] for shot, row in frames)
    return Footage(name, Kind.JOINED, Timeline(times_s, vectors, edges_s[-1]), stories, origins)
