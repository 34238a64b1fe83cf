"""Which frames of a video the backbone gets to see."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from storyreel_models.errors import NothingVisibleError
from storyreel_models.media.appearance import Appearance
from storyreel_models.media.survey import Keyframe
from storyreel_models.media.video import Frame, Video
from storyreel_models.story import Progress, ignore_progress

MIN_FRAMES = 3
MAX_FRAMES = 300
EXTRA_PROBES = 0.35
"""Frames looked at beyond those returned, as a share of them."""
KEPT_SHARE, ALWAYS_KEPT = 0.85, 48
"""Of a long video's even probes, some are much like their neighbours and not worth the backbone's time."""
MAX_GAP_STEPS = 2.5
"""No frame that shows something new is dropped if that leaves a gap of more even steps than this."""
BLURRED_BELOW = 0.5
"""As a share of the sharpness of the frames on both sides."""
MAX_RUN_UP_S = 3.0
SIZE_HINT_WEIGHT = 0.4
"""A keyframe twice or half the size of both probes around it is as promising as a cut between them."""


@dataclass(frozen=True, slots=True, eq=False)
class _Probe:
    frame: Frame
    looks: Appearance

    @property
    def time_s(self) -> float:
        return self.frame.time_s


def frame_budget(duration_s: float) -> int:
    """Of even probes: one a second up to 17 s, 48 for 3 minutes, and 90 for 12.5 minutes."""
    slowly = round(48 * (duration_s / 180) ** 0.44)
    return max(MIN_FRAMES, min(math.ceil(duration_s), slowly, MAX_FRAMES))


def sample_frames(video: Video, progress: Progress = ignore_progress) -> list[Frame]:
    """In time order. A frame stands for the video until the next one, however long that is."""
    budget = frame_budget(video.duration_s)
    most = min(budget, max(ALWAYS_KEPT, round(KEPT_SHARE * budget)))
    extra = math.ceil(most * (1 + EXTRA_PROBES)) - budget
    probes: dict[float, _Probe] = {}

    def probe(times_s: Sequence[float], start: float, end: float) -> list[_Probe]:
        for count, frame in enumerate(video.frames_at(times_s), 1):
            probes[frame.time_s] = _Probe(frame, Appearance.of(frame.picture))
            progress(start + (end - start) * count / len(times_s))
        return [probes[time_s] for time_s in sorted(probes)]

    # Where keyframes are rare a second round would decode everything again, so the first takes its share.
    rare = len(video.keyframes) < budget / 4
    seen = probe(_even_times(video, budget + extra if rare else budget), 0, 0.7)
    seen = probe([] if rare else _promising_times(video, seen, extra), 0.7, 0.95)
    if all(each.looks.is_blank for each in seen):
        seen = probe(_even_times(video, min(math.ceil(2 * video.duration_s), MAX_FRAMES)), 0.95, 1)
    visible = [each for each in seen if not each.looks.is_blank]
    if not visible:
        raise NothingVisibleError(
            f"Nothing can be seen in {video.name}: it is black or blank. Check that it is the right file."
        )
    max_gap_s = MAX_GAP_STEPS * video.duration_s / budget
    kept = _thinned(_distinct(_sharp(visible, max_gap_s)), most, max_gap_s)
    progress(1)
    return [each.frame for each in kept]


def sample_near(video: Video, times_s: Sequence[float]) -> list[Frame]:
    """Leaves out the times that are far from a keyframe, and the frames that are blank."""
    cheap_s = [time_s for time_s in times_s if time_s - _keyframe_at(video, time_s).time_s <= MAX_RUN_UP_S]
    return [frame for frame in video.frames_at(cheap_s) if not Appearance.of(frame.picture).is_blank]


def _even_times(video: Video, count: int) -> list[float]:
    """A time in each of `count` equal stretches: its most central keyframe, or else its middle."""
    step_s = video.duration_s / count
    times_s = []
    for number in range(count):
        middle_s = (number + 0.5) * step_s
        inside = _keyframes_between(video, number * step_s - 0.001, (number + 1) * step_s - 0.001)
        # The next stretch's keyframe is near enough, and spares decoding the frames up to this middle.
        if not inside and _keyframes_between(video, middle_s, middle_s + step_s):
            continue
        times_s.append(min(((abs(k.time_s - middle_s), k.time_s) for k in inside), default=(0, middle_s))[1])
    return times_s


def _promising_times(video: Video, seen: list[_Probe], count: int) -> list[float]:
    """Keyframes between probes that differ, or whose size hints at a picture that neither probe shows."""
    offers = []
    for before, after in pairwise([None, *seen, None]):
        start_s, end_s = before.time_s if before else -0.1, after.time_s if after else video.duration_s
        change = before.looks.change_from(after.looks) if before and after else 0
        sizes = [_keyframe_at(video, each.time_s).size_bytes + 1 for each in (before, after) if each]
        gap = []
        for keyframe in _keyframes_between(video, start_s + 0.05, end_s - 0.05):
            novelty = min(abs(math.log((keyframe.size_bytes + 1) / size)) for size in sizes)
            room = min(keyframe.time_s - start_s, end_s - keyframe.time_s) / (end_s - start_s)
            gap.append((2 * room * change + SIZE_HINT_WEIGHT * novelty, keyframe.time_s))
        if gap:
            offers.append(max(gap))
    return sorted(time_s for _, time_s in sorted(offers, reverse=True)[:count])


def _keyframes_between(video: Video, start_s: float, end_s: float) -> Sequence[Keyframe]:
    first, last = (bisect_left(video.keyframes, s, key=lambda k: k.time_s) for s in (start_s, end_s))
    return video.keyframes[first:last]


def _keyframe_at(video: Video, time_s: float) -> Keyframe:
    return video.keyframes[max(bisect_right(video.keyframes, time_s + 0.05, key=lambda k: k.time_s) - 1, 0)]


def _sharp(probes: list[_Probe], max_gap_s: float) -> list[_Probe]:
    """Drops passing blur. A stretch that is soft throughout, such as fog, is what the video shows."""

    def is_blurred(probe: _Probe) -> bool:
        near = [other for other in probes if 0 < abs(other.time_s - probe.time_s) <= max_gap_s]
        sides = [
            [o.looks.sharpness for o in near if (o.time_s > probe.time_s) == late] for late in (False, True)
        ]
        return probe.looks.sharpness < BLURRED_BELOW * min((max(side) for side in sides if side), default=0)

    return [probe for probe in probes if not is_blurred(probe)]


def _distinct(probes: list[_Probe]) -> list[_Probe]:
    kept = probes[:1]
    for probe in probes[1:]:
        if not probe.looks.is_same_as(kept[-1].looks):
            kept.append(probe)
    return kept


def _thinned(probes: list[_Probe], budget: int, max_gap_s: float) -> list[_Probe]:
    """Drops the frame that adds least to its neighbours, until the budget is met. The first and last stay."""
    kept = list(probes)

    def worth(index: int) -> tuple[bool, float]:
        before, probe, after = kept[index - 1 : index + 2]
        gap_s = after.time_s - before.time_s
        change = min(probe.looks.change_from(before.looks), probe.looks.change_from(after.looks))
        return gap_s > max_gap_s, change * math.sqrt(gap_s) * probe.looks.sharpness**0.5

    worths = [worth(index) for index in range(1, len(kept) - 1)]
    while len(kept) > budget:
        index = worths.index(min(worths)) + 1
        del kept[index], worths[index - 1]
        for neighbour in range(max(index - 1, 1), min(index + 1, len(kept) - 1)):
            worths[neighbour - 1] = worth(neighbour)
    return kept
