"""Times the service over HTTP beside the paper's baseline: python -m benchmarks.speed FOOTAGE..."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import httpx
import psutil
import typer

from benchmarks.memory import peak_bytes
from benchmarks.reference_video import build_reference_video
from benchmarks.server_process import MAX_ANSWER_S, STORYREEL, server_process
from storyreel_models.story import WRITERS, Kind

BASELINE_TIMED_S = 60


@dataclass(frozen=True, slots=True)
class Timing:
    name: str
    runs_s: list[float]
    sentences: int | None
    peak_bytes: int

    @property
    def median_s(self) -> float:
        return statistics.median(self.runs_s)


def main(
    footage: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, dir_okay=False, help="Videos to build the reference video from."),
    ] = None,
    video: Annotated[Path, typer.Option(help="The reference video. Built only if it is not there.")] = Path(
        "build/reference.mp4"
    ),
    runs: Annotated[int, typer.Option(min=1, help="How often to time each. The median counts.")] = 3,
) -> None:
    """Time the service over HTTP, upload included, beside the paper's baseline."""
    if not video.exists():
        if not footage:
            raise typer.BadParameter(f"{video} is not there yet. Name some footage to build it from.")
        video.parent.mkdir(parents=True, exist_ok=True)
        build_reference_video(footage, video)
    # Apart, so that converting the models on first use is not counted as the server's memory.
    subprocess.run([STORYREEL, "fetch-models"], check=True, stdout=sys.stderr)
    timings = [_time_service(video, writer, runs) for writer in WRITERS[Kind.VIDEO]]
    baseline = _time_baseline(video, runs)

    print(f"{video}: {video.stat().st_size / 1e6:.0f} MB, on {os.cpu_count()} cores\n")
    print("| Method | Median s | Runs, s | Speed-up | Sentences | Peak memory, GB |")
    print("| --- | --- | --- | --- | --- | --- |")
    for timing in (baseline, *timings):
        print(
            f"| {timing.name} | {timing.median_s:.1f} | {', '.join(f'{run:.1f}' for run in timing.runs_s)} "
            f"| {baseline.median_s / timing.median_s:.1f}x | {timing.sentences or ''} "
            f"| {timing.peak_bytes / 1e9:.2f} |"
        )
    print(
        f"\nBaseline: ResNet-101 in float32 on every tenth frame, scaled from the first {BASELINE_TIMED_S} s."
        "\nIts weights are random, which does not change its time. Loading models is timed on neither side."
    )


def _time_service(video: Path, writer: str, runs: int) -> Timing:
    """On a new server, so that the first run is cold. Its memory includes its decoders and all models."""
    typer.echo(f"Timing the service with the {writer} writer", err=True)
    # Beside the video, since the system's own temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=video.parent) as folder, server_process(Path(folder)) as server:
        told = [_time_story(server.client, video, writer) for _ in range(runs)]
        # In a run of its own, since watching the memory takes CPU time from the server.
        with ThreadPoolExecutor(1) as pool:
            untimed = pool.submit(_time_story, server.client, video, writer)
            peak = peak_bytes(psutil.Process(server.process.pid), untimed)
        untimed.result()
    return Timing(f"Service, `{writer}`", [seconds for seconds, _ in told], told[0][1], peak)


def _time_story(client: httpx.Client, video: Path, writer: str) -> tuple[float, int]:
    """Seconds from the first byte sent to the story received, and its number of sentences."""
    with video.open("rb") as file:
        started = time.perf_counter()
        options = {"writer": writer, "wait": str(MAX_ANSWER_S)}
        response = client.post("/v1/stories/video", params=options, files={"file": file})
        seconds = time.perf_counter() - started
    if response.status_code != httpx.codes.CREATED:
        raise RuntimeError(f"Expected a newly told story, but got {response.status_code}: {response.text}")
    # Or the next run would be given the stored story.
    client.delete(response.headers["location"]).raise_for_status()
    return seconds, len(response.json()["sentences"])


def _time_baseline(video: Path, runs: int) -> Timing:
    # Only now, so that `--help` does not wait for torch.
    from benchmarks.baseline import time_baseline

    typer.echo("Timing the baseline", err=True)
    runs_s = [time_baseline(video, BASELINE_TIMED_S) for _ in range(runs)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Timing("Paper baseline", runs_s, None, peak)


if __name__ == "__main__":
    typer.run(main)
