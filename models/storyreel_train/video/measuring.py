"""Runs trained systems on the test split: the three tasks of the paper's Tables II to IV."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from storyreel_models.errors import BadDataError
from storyreel_models.timeline import Clip
from storyreel_train.datasets.splits import Split
from storyreel_train.scoring import PlainCider, Scorer, tokenise
from storyreel_train.statistics import margins, repeated_share
from storyreel_train.video.footage import Footage, Kind
from storyreel_train.video.material import Material
from storyreel_train.video.ranking import RetrievalTask
from storyreel_train.video.systems import NARRATOR, RESBRNN, Systems
from storyreel_train.video.telling import Teller, merged_clips, pseudo_gt_clips, references_of, uniform_clips

RANDOM, UNIFORM, MERGED, KNN = "Random", "Uniform", "Gate and merge", "ResBRNN-kNN"
MERGED_WITH_ODD = "Gate and merge, keeping odd shots"
RECALLS = {"R@1": 1, "R@5": 5, "R@10": 10}
_OVERLAPS = {"METEOR": "METEOR", "ROUGE_L": "ROUGE-L"} | {f"Bleu_{n}": f"BLEU-{n}" for n in range(1, 5)}
_FEWEST_VIDEOS = 2


class Task(StrEnum):
    RETRIEVAL = "Sentence retrieval (Table II)"
    PSEUDO_GT = "Stories from Pseudo-GT clips (Table III)"
    SELECTION = "Stories from chosen clips (Table IV)"


@dataclass(frozen=True, slots=True)
class Row:
    task: Task
    kind: Kind
    recipe: str
    method: str


@dataclass(frozen=True, slots=True)
class Figures:
    """Of one seed. Rates and scores are out of 100."""

    each: dict[str, NDArray[np.float64]]
    """For each video, clip or photo."""
    pooled: dict[str, float]


@dataclass(frozen=True, slots=True)
class Told:
    method: str
    clips: list[Clip]
    sentences: list[str]


def held_out(material: Material) -> dict[Kind, list[Footage]]:
    """The test split, in the kinds of which it has enough for a margin."""
    tests = {kind: material.of(Split.TEST, kind) for kind in Kind}
    if enough := {kind: footage for kind, footage in tests.items() if len(footage) >= _FEWEST_VIDEOS}:
        return enough
    raise BadDataError("Fewer than two videos or photos are in the test split. Name some in videos.csv.")


@dataclass
class Measurements:
    scorer: Scorer
    figures: dict[Row, list[Figures]] = field(default_factory=lambda: defaultdict(list))
    examples: dict[Footage, list[Told]] = field(default_factory=lambda: defaultdict(list))
    """The first run's stories."""

    def add(self, systems: Systems) -> None:
        first = not self.figures
        tests = held_out(systems.run.material)
        for kind in (Kind.REAL, Kind.CAPTIONED):
            if kind in tests:
                self._retrieval(systems, tests[kind])
        if not systems.selectors:
            return
        tellers = {name: Teller(matcher, systems.run.material) for name, matcher in systems.matchers.items()}
        videos = [tests[kind] for kind in (Kind.REAL, Kind.JOINED) if kind in tests]
        if videos:
            self._pseudo_gt(systems, tellers, videos[0])
        for footage in videos:
            self._selection(systems, tellers[RESBRNN], footage, keep=first and footage is videos[0])

    def _retrieval(self, systems: Systems, footage: list[Footage]) -> None:
        run = systems.run
        task = RetrievalTask(footage, run.material)
        ranks = {RANDOM: task.random_ranks(np.random.default_rng(run.seed))}
        ranks |= {name: task.ranks(matcher) for name, matcher in systems.matchers.items()}
        clips = np.bincount(task.videos)
        for method, found in ranks.items():
            each = {name: 100 * np.bincount(task.videos, found <= k) / clips for name, k in RECALLS.items()}
            figures = Figures(each, {"Median rank": float(np.median(found)), "Of": task.pool_size})
            self.figures[Row(Task.RETRIEVAL, footage[0].kind, run.recipe.name, method)].append(figures)

    def _pseudo_gt(self, systems: Systems, tellers: dict[str, Teller], footage: list[Footage]) -> None:
        pool, generator = systems.run.material.pool, np.random.default_rng(systems.run.seed)
        frames = [each.frames(pseudo_gt_clips(each)) for each in footage]
        stories = {
            RANDOM: [[pool[n] for n in generator.integers(len(pool), size=len(clips))] for clips in frames]
        }
        stories |= {name: teller.tell(frames, knn=False) for name, teller in tellers.items()}
        stories[KNN] = tellers[RESBRNN].tell(frames)
        self._score(Task.PSEUDO_GT, systems, footage, stories)

    def _selection(self, systems: Systems, teller: Teller, footage: list[Footage], *, keep: bool) -> None:
        """Uniform takes as many clips of each video as the Narrator did."""
        selectors = systems.selectors
        clips = {name: [each.select(video.timeline) for video in footage] for name, each in selectors.items()}
        counts = zip(footage, map(len, clips[NARRATOR]), strict=True)
        plain = {UNIFORM: [uniform_clips(selectors[NARRATOR], *each) for each in counts]}
        if systems.run.recipe.on_backbone:
            for name, keeping_odd in ((MERGED, False), (MERGED_WITH_ODD, True)):
                plain[name] = [merged_clips(video.timeline, keeping_odd=keeping_odd) for video in footage]
        clips = plain | clips
        stories = {
            name: teller.tell([video.frames(each) for video, each in zip(footage, chosen, strict=True)])
            for name, chosen in clips.items()
        }
        self._score(Task.SELECTION, systems, footage, stories)
        if keep:
            for n, video in enumerate(footage):
                self.examples[video] = [
                    Told(name, clips[name][n], stories[name][n]) for name in (NARRATOR, UNIFORM)
                ]

    def _score(
        self, task: Task, systems: Systems, footage: list[Footage], stories: dict[str, list[list[str]]]
    ) -> None:
        references = [references_of(each) for each in footage]
        cider = PlainCider(references)

        def ciders(texts: Sequence[str]) -> NDArray[np.float64]:
            return np.array([100 * cider(number, text) for number, text in enumerate(texts)])

        for method, told in stories.items():
            texts = [tokenise(" ".join(story)) for story in told]
            scores = self.scorer(texts, references, _OVERLAPS)
            pooled = {
                label: 100 * scores[name].overall for name, label in _OVERLAPS.items() if name in scores
            }
            pooled |= {
                "Repeats %": 100 * repeated_share(texts),
                "Sentences": float(np.mean([*map(len, told)])),
            }
            figures = Figures({"CIDEr": ciders(texts), "Margin": margins(ciders, texts)}, pooled)
            self.figures[Row(task, footage[0].kind, systems.run.recipe.name, method)].append(figures)
