"""Times many kinds of input, and the commands: python -m benchmarks.wide"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from loky import cpu_count
from matplotlib.figure import Figure

from benchmarks.camera_photos import build_photos
from benchmarks.reference_video import DEFAULT_PATH, inputs_folder
from benchmarks.server_process import STORYREEL, default_environment
from benchmarks.stages import time_stages
from benchmarks.timed_stories import TimedServer, Timing, fetch_models, timed_server
from benchmarks.varied_videos import CLIPS, KINDS, LENGTHS, Variant, build_variant
from storyreel_models.media.timecode import timecode
from storyreel_models.story import MAX_PHOTOS, Kind, WriterName


def main(
    video: Annotated[
        Path, typer.Option(exists=True, dir_okay=False, help="The reference video, from benchmarks.speed.")
    ] = DEFAULT_PATH,
    writer: WriterName = WriterName.EVIDENCE,
    plot: Annotated[Path, typer.Option(help="For time and memory against length.")] = Path("docs/length.png"),
) -> None:
    """Time each once. The inputs, 11 GB, are built beside the video and kept. A run needs 8 GB more."""
    folder = inputs_folder(video)
    (archive := folder / "archive").mkdir(exist_ok=True)
    typer.echo(f"Building what is not yet in {folder}", err=True)
    videos = {variant.title: build_variant(variant, video, folder) for variant in (*LENGTHS, *KINDS)}
    clips = [build_variant(variant, video, archive) for variant in CLIPS]
    jpegs = build_photos(video, folder, MAX_PHOTOS, "jpeg")
    albums = {
        "1 JPEG photo": jpegs[:1],
        "5 JPEG photos": build_photos(video, folder, 5, "jpeg"),
        "5 HEIC photos": build_photos(video, folder, 5, "heic"),
        f"{MAX_PHOTOS} JPEG photos": jpegs,
    }
    fetch_models()

    with timed_server(folder) as server:

        def time_story(name: str, kind: Kind, paths: list[Path], *, with_memory: bool) -> Timing:
            timing = server.time(kind, paths, writer, 1, with_memory=with_memory)
            megabytes = sum(path.stat().st_size for path in paths) / 1e6
            _row(name, f"{megabytes:.0f}", f"{timing.median_s:.1f}", timing.sentences, timing.peak_gb)
            return timing

        server.tell(Kind.VIDEO, clips[:1], writer)  # Or the first row alone would be timed cold.
        print(f"On {cpu_count()} cores, with the `{writer}` writer. Memory is the PSS of all processes.")
        _head("Over HTTP", "MB", "Seconds", "Sentences", "Peak GB")
        by_length = {
            each: time_story(each.title, Kind.VIDEO, [videos[each.title]], with_memory=True)
            for each in LENGTHS
        }
        for each in KINDS:
            time_story(each.title, Kind.VIDEO, [videos[each.title]], with_memory=each.is_4k)
        for name, paths in albums.items():
            time_story(f"{name}, 12 megapixels", Kind.PHOTOS, paths, with_memory=len(paths) > 1)
        _plot(by_length, plot)

        stages = time_stages(server, video)
        total_s = sum(stage.seconds for stage in stages)
        _head("Stage of the reference video", "Seconds", "Share", "Limit")
        for stage in stages:
            _row(stage.name, f"{stage.seconds:.2f}", f"{stage.seconds / total_s:.0%}", stage.limit)

        _head("Command", "Seconds")
        for name, seconds in _time_commands(server, video, clips, writer):
            _row(name, f"{seconds:.2f}")


def _time_commands(
    timed: TimedServer, video: Path, clips: list[Path], writer: WriterName
) -> Iterator[tuple[str, float]]:
    client = timed.server.client

    def run(*arguments: str | Path, **variables: str) -> float:
        environment = default_environment() | {"STORYREEL_URL": str(client.base_url)} | variables
        started = time.perf_counter()
        subprocess.run([STORYREEL, *arguments], check=True, stdout=subprocess.DEVNULL, env=environment)
        return time.perf_counter() - started

    yield "`storyreel --help`", run("--help")
    yield "`storyreel serve`, until it is ready", timed.start_s
    yield "`storyreel tell`, the reference video, with loading", run("tell", video, "--writer", writer)
    with tempfile.TemporaryDirectory() as cache:  # Where an import remembers the hashes of files.
        for name in (f"{len(clips)} clips of about {CLIPS[0].length_s} s", "the same again"):
            seconds = run("import", clips[0].parent, "--writer", writer, XDG_CACHE_HOME=cache)
            yield f"`storyreel import`, {name}", seconds
    yield "`storyreel search`, which loads its model", run("search", "someone jumps")
    yield "`storyreel search` again", run("search", "people in a kitchen")
    yield "`storyreel list`", run("list")
    story_id = client.get("/v1/stories").raise_for_status().json()["items"][0]["id"]
    yield "`storyreel export`, one story as HTML", run("export", story_id, "--format", "html")
    yield "`storyreel export`, the library", run("export")


def _plot(timings: dict[Variant, Timing], path: Path) -> None:
    lengths_s = [variant.length_s for variant in timings]
    curves = {
        "Seconds, with the upload": [timing.median_s for timing in timings.values()],
        "Peak memory, GB": [(timing.peak_bytes or 0) / 1e9 for timing in timings.values()],
    }
    figure = Figure(figsize=(8, 2.6), layout="constrained")
    for number, (title, values) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), number)
        axes.semilogx(lengths_s, values, "o-")
        axes.set(title=title, xlabel="Length of 1080p video", ylim=(0, 1.15 * max(values)))
        axes.set_xticks(lengths_s, [timecode(length_s) for length_s in lengths_s])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def _head(*titles: str) -> None:
    print()
    _row(*titles)
    _row(*["---"] * len(titles))


def _row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
