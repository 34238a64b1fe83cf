"""Videos made of stand-in pictures, for timed stories whose footage we do not have."""

import math
from collections.abc import Sequence

import numpy as np

from storyreel_models.media.sampling import frame_budget
from storyreel_models.retrieval.corpus import SceneStory
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import Vectors, unit
from storyreel_train.datasets.timed import StoriedVideo, TimedSentence, TimedStory
from storyreel_train.stand_ins import StandIns
from storyreel_train.video.footage import Footage, Kind

# Shares of the noise's variance, set so that frames are as alike as those of real videos.
_OF_VIDEO, _OF_SHOT, _OF_FRAME = 0.3, 0.4, 0.3
_SCENE_S = (8, 60)


def timed(name: str, story: SceneStory, generator: np.random.Generator) -> StoriedVideo:
    """One of the corpus's stories, with a length drawn for each scene."""
    edges_s = [0.0, *np.cumsum(generator.uniform(*_SCENE_S, len(story.scenes))).tolist()]
    sentences = (
        TimedSentence(edges_s[n], edges_s[n + 1], scene.seen) for n, scene in enumerate(story.scenes)
    )
    return StoriedVideo(name, (TimedStory.of(sentences),), edges_s[-1])


def imagine(
    video: StoriedVideo, sentences: Vectors, stand_ins: StandIns, generator: np.random.Generator
) -> Footage:
    """Pictures what the first story tells, from its `sentences`. Any other stories become the references."""
    duration_s = max(video.duration_s, 1.0)
    count = frame_budget(duration_s)
    times_s = (np.arange(count) + 0.5) * duration_s / count
    showing = _showing(video.stories[0].sentences, times_s.tolist())
    # Where nothing is told, the video shows its subject and nothing in particular.
    subjects = stand_ins.moved(np.vstack([sentences, sentences.mean(axis=0)]))[showing]
    shots = np.cumsum(np.diff(showing, prepend=showing[0]) != 0)
    noise = (
        math.sqrt(_OF_VIDEO) * stand_ins.noise(1, generator)
        + math.sqrt(_OF_SHOT) * stand_ins.noise(int(shots[-1]) + 1, generator)[shots]
        + math.sqrt(_OF_FRAME) * stand_ins.noise(count, generator)
    )
    timeline = Timeline(times_s, unit(subjects + noise), duration_s)
    return Footage(video.name, Kind.STAND_IN, timeline, video.stories[1:] or video.stories)


def _showing(sentences: Sequence[TimedSentence], times_s: Sequence[float]) -> list[int]:
    """The sentence that began last among those that span each time, or -1."""
    return [
        max((n for n, told in enumerate(sentences) if told.start_s <= time_s <= told.end_s), default=-1)
        for time_s in times_s
    ]
