"""What a video's packets tell without being decoded: its true length, and where decoding can start."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import NamedTuple

import av

from storyreel_models.errors import MediaLimitError, UnreadableMediaError
from storyreel_models.media.container import READ_ERRORS, Clock, Source, stamp

MAX_DURATION_S = 12 * 3600

# Where every frame is a keyframe, the list is thinned: ten a second at first, about 7,000 in 12 hours.
_MIN_SPACING_S = 0.1
_MIN_SPACING_SHARE = 0.001
_MAX_REORDERED = 16


class Keyframe(NamedTuple):
    time_s: float
    stamp: int
    """The same time in the stream's own ticks, to seek by."""
    offset_bytes: int
    size_bytes: int


@dataclass(frozen=True, slots=True)
class Survey:
    keyframes: list[Keyframe]
    """In time order, never empty. Where a trim hides the first, its time is negative."""
    duration_s: float
    promised_s: float | None
    """The length that the header gives, if the file ends well short of it."""


class _Entry(NamedTuple):
    end_s: float
    keyframe: Keyframe | None


def check_duration(source: Source, name: str) -> None:
    """Refuses a video that says it is too long, once a frame near its end bears that out."""
    if source.is_broadcast or (stated_s := _stated_s(source)) <= MAX_DURATION_S:
        return
    with suppress(*READ_ERRORS):
        source.container.seek(
            int(min(source.origin_s + stated_s, 2**31) / source.tick_s), stream=source.stream
        )
        clock = Clock(source, 0)
        if any(clock.time_s(packet) > MAX_DURATION_S for packet in source.packets()):
            raise _too_long(name)


def survey(source: Source, name: str) -> Survey:
    """`source` is newly opened. An MP4's index is enough; other files are read through once."""
    indexed = "mp4" in source.container.format.name and _index_is_whole(source)
    keyframes: list[Keyframe] = []
    duration_s, next_s = 0.0, -math.inf
    for end_s, keyframe in _index_entries(source) if indexed else _read_entries(source):
        duration_s = max(duration_s, end_s)
        if duration_s > MAX_DURATION_S + 1:
            raise _too_long(name)
        if keyframe and keyframe.time_s >= next_s:
            keyframes.append(keyframe)
            next_s = keyframe.time_s + max(_MIN_SPACING_S, keyframe.time_s * _MIN_SPACING_SHARE)
    if not keyframes or duration_s <= 0:
        raise no_frames(name)
    stated_s = 0 if source.is_broadcast else _stated_s(source)
    # Some containers count their length from zero, even when their clock starts late.
    missing_s = stated_s - max(source.origin_s, 0) - max(duration_s, source.reached_s)
    cut_off = missing_s > max(1.0, 3 * source.frame_s)
    return Survey(keyframes, duration_s, stated_s if cut_off else None)


def no_frames(name: str) -> UnreadableMediaError:
    return UnreadableMediaError(
        f"{name} has no frame that can be decoded: it is damaged, cut off or copy-protected. "
        "Copy it again from its source."
    )


def _too_long(name: str) -> MediaLimitError:
    return MediaLimitError(f"{name} is longer than {MAX_DURATION_S // 3600} hours. Send it in parts.")


def _stated_s(source: Source) -> float:
    stream, container = source.stream, source.container
    if container.format.name == "avi":  # FFmpeg shortens a cut-off AVI's duration, but not its frame count.
        return stream.frames * source.tick_s
    if stream.duration:
        return stream.duration * source.tick_s
    return (container.duration or 0) / av.time_base


def _index_is_whole(source: Source) -> bool:
    """A fragmented MP4's index grows as it is read, and its header counts the first fragment at most."""
    entries, stream = source.stream.index_entries, source.stream
    if not stream.frames or len(entries) < 2:
        return False
    indexed_s = (entries[len(entries) - 1].timestamp - entries[0].timestamp) * source.tick_s
    return indexed_s > _stated_s(source) - 2


def _index_entries(source: Source) -> Iterator[_Entry]:
    first = next(source.packets(), None)
    if first is None:
        return
    # The index has decoding times, which reordering puts a few frames ahead of the times shown.
    entries = source.stream.index_entries
    delay = sum(entry.timestamp < (stamp(first) or 0) for entry in islice(entries, _MAX_REORDERED))
    frame_ticks = round(source.frame_s / source.tick_s)
    beyond = count(entries[len(entries) - 1].timestamp + frame_ticks, frame_ticks)
    shown = islice(chain((entry.timestamp for entry in entries), beyond), delay, None)
    file_bytes = source.container.size or 0
    last_ticks = -math.inf
    for entry, ticks in zip(entries, shown, strict=False):
        if entry.pos + entry.size > file_bytes:
            break
        if not entry.is_discard:
            last_ticks = ticks
        if entry.is_keyframe:
            yield _Entry(0, Keyframe(ticks * source.tick_s - source.origin_s, ticks, entry.pos, entry.size))
    else:
        # Nothing is missing, so the header is right about how long the last frame stays.
        start_s = (source.stream.start_time or 0) * source.tick_s - source.origin_s
        yield _Entry(start_s + _stated_s(source), None)
    yield _Entry(last_ticks * source.tick_s - source.origin_s + source.frame_s, None)


def _read_entries(source: Source) -> Iterator[_Entry]:
    clock = Clock(source, 0)
    for number, packet in enumerate(source.packets()):
        time_s = clock.time_s(packet)
        # The first packet always counts: some recorders mark no keyframe at all.
        starts = number == 0 or (packet.is_keyframe and packet.pos is not None)
        keyframe = Keyframe(time_s, stamp(packet) or 0, packet.pos or 0, packet.size) if starts else None
        yield _Entry(0 if packet.is_discard else time_s + clock.length_s(packet), keyframe)
