"""The third stage: the Narrator learns by REINFORCE from the stories that its clips give (eq. 8 to 11)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Bernoulli, Distribution, Normal

from storyreel_models.matching import Matcher
from storyreel_models.narration import ClipSelector, Decisions, View, input_size
from storyreel_models.nets.narrator import Narrator, NarratorConfig, candidates
from storyreel_models.stretches import CUES
from storyreel_models.timeline import Clip, Timeline
from storyreel_train.datasets.splits import Split
from storyreel_train.scoring import PlainCider, tokenise
from storyreel_train.video.footage import Footage, Kind
from storyreel_train.video.run import Run, batches, footage_bytes, weights_bytes
from storyreel_train.video.telling import Teller, clips_at, overlap, references_of

EPISODES = 4
"""M in eq. 11."""
RANDOM_SELECTIONS = 10
"""K, for the baseline."""
THRESHOLDS = (0.2, 0.1, 0.3, 0.4, 0.5)
"""Epsilon is the best of these on validation data. Epochs are compared at the first, the paper's."""
_LENGTH_SPREAD = 0.1
"""The fixed deviation of a sampled length, as a share of the longest."""
_GATE_LAG_S = 4.0
_KINDS = (Kind.REAL, Kind.JOINED, Kind.STAND_IN)

Selection = tuple[Footage, list[Clip]]
Reward = Callable[[Sequence[Selection]], list[float]]


@dataclass(frozen=True, slots=True)
class Variant:
    """The paper's ablations of the Narrator."""

    iou_reward: bool = False
    raw_features: bool = False
    fixed_length: bool = False


class CiderReward:
    """`CIDEr_plain` of the story retrieved for the clips."""

    def __init__(self, teller: Teller, footage: Sequence[Footage]) -> None:
        self._teller, self._numbers = teller, {each: number for number, each in enumerate(footage)}
        self._cider = PlainCider([references_of(each) for each in footage])

    def __call__(self, selections: Sequence[Selection]) -> list[float]:
        stories = self._teller.tell([footage.frames(clips) for footage, clips in selections])
        return [
            self._cider(self._numbers[footage], tokenise(" ".join(story)))
            for (footage, _), story in zip(selections, stories, strict=True)
        ]


def iou_reward(selections: Sequence[Selection]) -> list[float]:
    """Of the frames that are told from: a framed Narrator's clips always span the whole video."""
    return [
        overlap([_told_span(clip, footage.timeline) for clip in clips], footage)
        for footage, clips in selections
    ]


def fit_narrator(run: Run, matcher: Matcher, variant: Variant, name: str = "Narrator") -> ClipSelector:
    train, validation = (run.material.of(split, *_KINDS) for split in (Split.TRAIN, Split.VALIDATION))
    selector = ClipSelector(Narrator(_config(run, matcher, variant, train)), matcher)
    if selector.narrator.config.framed:
        # As the other networks start from the identity, this starts from what is done without it.
        selector.narrator.indicator.weight.data[0, -CUES] = 1
    reward = (
        iou_reward if variant.iou_reward else CiderReward(Teller(matcher, run.material), train + validation)
    )
    return reinforce(run, name, selector, reward, train, validation)


def reinforce(
    run: Run,
    name: str,
    selector: ClipSelector,
    reward: Reward,
    train: Sequence[Footage],
    validation: Sequence[Footage],
) -> ClipSelector:
    narrator, learning = selector.narrator, run.recipe.narrator
    views = {footage: selector.view(footage.timeline) for footage in (*train, *validation)}
    baselines: list[float] = []

    def losses(generator: np.random.Generator) -> Iterator[Tensor]:
        if not baselines:  # A finished run that is only being read back needs none.
            draws = np.random.default_rng(run.seed)
            baselines.extend(random_baseline(selector, reward, each, views[each], draws) for each in train)
        for batch in batches(range(len(train)), learning.batch_size, generator):
            selections, log_chances = [], []
            for footage in (train[number] for number in batch):
                episodes, log_chance = sample_episodes(narrator, views[footage], EPISODES)
                selections += [(footage, selector.clips(views[footage], each)) for each in episodes]
                log_chances.append(log_chance)
            expected = torch.tensor(baselines)[batch].repeat_interleave(EPISODES)
            gains = torch.tensor(reward(selections)) - expected
            yield -(torch.cat(log_chances) * gains).mean()

    def validate() -> float:
        selections = [
            (each, selector.clips(views[each], selector.decide(views[each]))) for each in validation
        ]
        return float(np.mean(reward(selections)))

    def validate_at(threshold: float) -> float:
        narrator.config = narrator.config.model_copy(update={"threshold": threshold})
        return validate()

    settings = [repr(narrator.config).encode(), repr(run.material.pool).encode()]
    given = chain(settings, weights_bytes(selector.matcher), footage_bytes(train, validation))
    run.train(name, narrator, learning, losses, validate, given)
    # Above nearly every frame's importance, a threshold would only switch the Narrator off.
    highest = np.quantile(
        np.concatenate([selector.decide(views[each]).importance for each in validation]), 0.9
    )
    usable = [threshold for threshold in THRESHOLDS if threshold < highest]
    threshold = max(usable, key=validate_at, default=min(THRESHOLDS))
    narrator.config = narrator.config.model_copy(update={"threshold": threshold})
    return selector


def sample_episodes(narrator: Narrator, view: View, count: int) -> tuple[list[Decisions], Tensor]:
    """Walks through the video by chance. Also gives each walk's log-probability, of the choices it met."""
    importance, lengths_s = narrator(torch.from_numpy(view.inputs))
    config = narrator.config
    indicator: Distribution = Bernoulli(importance)
    length: Distribution = Normal(lengths_s, _LENGTH_SPREAD * config.longest_s)
    wanted = indicator.sample((count,))
    drawn_s = lengths_s.expand(count, -1) if config.fixed_length else length.sample((count,))
    met = torch.from_numpy(
        np.stack([candidates(view.frames, each, config.gate) for each in wanted.bool().numpy()])
    )
    picked = met & wanted.bool()
    log_chances = (indicator.log_prob(wanted) * met + length.log_prob(drawn_s) * picked).sum(dim=1)
    episodes = [
        Decisions(importance.detach().numpy(), *each)
        for each in zip(picked.numpy(), drawn_s.detach().numpy(), strict=True)
    ]
    return episodes, log_chances


def random_baseline(
    selector: ClipSelector, reward: Reward, footage: Footage, view: View, generator: np.random.Generator
) -> float:
    """The b of eq. 11: the mean reward of random clips of this video."""
    count = min(view.count, len(view.stretches) or view.count)
    shares = np.sort(generator.random((RANDOM_SELECTIONS, count))).tolist()
    return float(np.mean(reward([(footage, clips_at(selector, footage, each)) for each in shares])))


def _config(run: Run, matcher: Matcher, variant: Variant, train: Sequence[Footage]) -> NarratorConfig:
    """The gate is the mean cosine of frames a few seconds apart, in real videos if there are any."""
    cosines = []
    for footage in [each for each in train if each.kind is Kind.REAL] or train:
        times_s, vectors = footage.timeline.times_s, footage.timeline.vectors
        frames = vectors if variant.raw_features else matcher.frames(vectors)
        later = np.searchsorted(times_s, times_s + _GATE_LAG_S).clip(max=len(frames) - 1)
        cosines.append((frames * frames[later]).sum(axis=1))
    return NarratorConfig(
        input_size=input_size(frames.shape[1], framed=run.recipe.on_backbone),
        gate=round(float(np.concatenate(cosines).mean()), 3),
        threshold=THRESHOLDS[0],
        longest_s=run.recipe.longest_clip_s,
        framed=run.recipe.on_backbone,
        fixed_length=variant.fixed_length,
        raw_features=variant.raw_features,
    )


def _told_span(clip: Clip, timeline: Timeline) -> Clip:
    start_s, end_s = timeline.edges_s[[clip.frames[0], clip.frames[-1] + 1]].tolist()
    return Clip(start_s, end_s, clip.frames)
