"""Where the time of one request goes, beside the least that each stage could take."""

import hashlib
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import av
from loky import cpu_count

from benchmarks.timed_stories import TimedServer
from storyreel_models.media.reading import IN_PROCESS
from storyreel_models.story import Kind, MediaFile, WriterName

RUNS = 3


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    seconds: float
    limit: str = ""


def time_stages(server: TimedServer, video: Path) -> list[Stage]:
    """Decoding and the backbone are timed alone, and the last two stages are what remains of the requests."""
    from storyreel_models.backbone import PictureEmbedder

    told = {
        writer: [server.tell(Kind.VIDEO, [video], writer) for _ in range(RUNS)]
        for writer in (WriterName.RETRIEVE, WriterName.EVIDENCE)
    }
    retrieve_s, evidence_s = (statistics.median(each.total_s for each in runs) for runs in told.values())
    upload_s = statistics.median(each.upload_s for runs in told.values() for each in runs)

    backbone, file = PictureEmbedder(), MediaFile(video, video.name)
    frames = IN_PROCESS.video(file).frames
    decode_s = _median_s(lambda: IN_PROCESS.video(file))
    backbone_s = _median_s(lambda: backbone([frame.picture.pixels for frame in frames]))
    hash_s = _median_s(lambda: _hash(video))
    keyframes_s = (
        _median_s(lambda: _decode_keyframes(video, [frame.time_s for frame in frames])) / cpu_count()
    )
    return [
        Stage("Upload", upload_s, f"{hash_s:.2f} s to read and hash it"),
        Stage("Choosing and decoding frames", decode_s, f"{keyframes_s:.2f} s to decode those kept"),
        Stage(f"Backbone, on {len(frames)} frames", backbone_s),
        Stage("Choosing moments, retrieving, saving", retrieve_s - upload_s - decode_s - backbone_s),
        Stage("Writing, with `evidence`", evidence_s - retrieve_s),
    ]


def _median_s(work: Callable[[], object]) -> float:
    runs_s = []
    for _ in range(RUNS):
        started = time.perf_counter()
        work()
        runs_s.append(time.perf_counter() - started)
    return statistics.median(runs_s)


def _hash(video: Path) -> None:
    with video.open("rb") as file:
        hashlib.file_digest(file, "sha256")


def _decode_keyframes(video: Path, times_s: list[float]) -> None:
    """On one core, and as roughly as Storyreel does."""
    with av.open(video) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        codec.thread_count, codec.options = 1, {"skip_loop_filter": "all"}
        for time_s in times_s:
            container.seek(round(time_s * av.time_base))
            codec.decode(next(container.demux(stream)))
            codec.decode(None)
