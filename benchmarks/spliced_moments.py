"""Are 8 seconds in 12 minutes told? python -m benchmarks.spliced_moments DATA

Each long video joins reserved ActivityNet videos. Into it goes a test clip of MSR-VTT, of another subject.
"""

import random
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import av
import typer

from benchmarks.quality.inputs import read_inputs
from storyreel_models.media.video import Video
from storyreel_models.story import Kind, MediaFile, Options, WriterName
from storyreel_models.storyteller import Storyteller
from storyreel_train.datasets.splits import Split, split_of

LENGTH_S = 720
MOMENT_S = 8
SIZE = (512, 288)


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    videos: int = 20,
    writer: WriterName = WriterName.EVIDENCE,
    reserved: Annotated[bool, typer.Option("--reserved/--open", help="Tune on the open inputs only.")] = True,
) -> None:
    """A moment counts as told when a sentence's thumbnail is one of its frames. Read the sentences too."""
    chance = random.Random(0)
    hosts = [
        given.files[0].path for given in read_inputs(data, reserved=reserved) if given.group == Kind.VIDEO
    ]
    split = Split.TEST if reserved else Split.VALIDATION
    clips = [path for path in sorted((data / "msrvtt" / "videos").iterdir()) if split_of(path.stem) is split]
    storyteller, told = Storyteller.load(writers=[writer]), 0
    with TemporaryDirectory() as folder:
        for clip in chance.sample(clips, videos):
            start_s, path = chance.randrange(LENGTH_S - MOMENT_S), Path(folder) / "long.mp4"
            frames = [frame for host in chance.sample(hosts, len(hosts)) for frame in _each_second(host)]
            frames[start_s : start_s + MOMENT_S] = _each_second(clip)[:MOMENT_S]
            _write(frames[:LENGTH_S], path)
            file = MediaFile(path, path.name)
            story = storyteller.tell_video(file, Options(writer))
            with Video(file) as video:
                inside = {frame.picture.jpeg for frame in video.frames_at(range(start_s, start_s + MOMENT_S))}
            said = [sentence.text for sentence in story.sentences if sentence.thumbnail_jpeg in inside]
            sampled = any(start_s <= time_s < start_s + MOMENT_S for time_s in story.frame_times_s)
            told += bool(said)
            outcome = " ".join(said) or ("not chosen" if sampled else "not sampled")
            print(f"{clip.stem} at {start_s} s: {outcome}", flush=True)
    print(f"Told: {told} of {videos}")


@cache
def _each_second(path: Path) -> list[av.VideoFrame]:
    frames: list[av.VideoFrame] = []
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            sized = frame.reformat(*SIZE, "yuv420p")
            frames += [sized] * (int(frame.time) + 1 - len(frames))
    return frames


def _write(frames: Sequence[av.VideoFrame], path: Path) -> None:
    """Every frame is a keyframe, as in a camera's file with one a second."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=1, options={"g": "1", "preset": "ultrafast"})
        stream.width, stream.height = SIZE
        for second, frame in enumerate(frames):
            frame.pts, frame.time_base = second, Fraction(1)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


if __name__ == "__main__":
    typer.run(main)
