"""Times the service beside the paper's baseline and the peer: python -m benchmarks.speed FOOTAGE..."""

import os
from pathlib import Path
from typing import Annotated

import typer
from loky import cpu_count

from benchmarks.camera_photos import build_photos
from benchmarks.reference_video import DEFAULT_PATH, build_reference_video, inputs_folder
from benchmarks.rivals import BASELINE_TIMED_S, time_baseline, time_peer
from benchmarks.timed_stories import Timing, fetch_models, timed_server
from storyreel_models.story import Kind, WriterName

BASELINE, PEER = "Paper baseline", "Peer"
INPUT_NAMES = {Kind.VIDEO: "Reference video", Kind.PHOTOS: "Five 12-megapixel photos"}
AVX2_ALONE = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",  # OpenVINO's and torch's kernels
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "AVX2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}

Timings = dict[Kind, dict[str, Timing]]


def main(
    footage: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, dir_okay=False, help="Videos to build the reference video from."),
    ] = None,
    video: Annotated[
        Path, typer.Option(help="The reference video. Built only if it is not there.")
    ] = DEFAULT_PATH,
    runs: Annotated[int, typer.Option(min=1, help="How often to time each. The median counts.")] = 3,
    baseline: Annotated[bool, typer.Option(help="Time the paper's baseline too.")] = True,
    peer: Annotated[bool, typer.Option(help="Time the peer too. It takes minutes.")] = True,
    avx2: Annotated[bool, typer.Option("--avx2", help="Let no network use more than AVX2.")] = False,
) -> None:
    """Time the service over HTTP, upload included, beside the paper's baseline and the peer."""
    if not video.exists():
        if not footage:
            raise typer.BadParameter(f"{video} is not there yet. Name some footage to build it from.")
        video.parent.mkdir(parents=True, exist_ok=True)
        build_reference_video(footage, video)
    inputs = {Kind.VIDEO: [video], Kind.PHOTOS: build_photos(video, inputs_folder(video), 5, "jpeg")}
    if avx2:
        os.environ.update(AVX2_ALONE)  # All that is timed runs in child processes.
    fetch_models()

    timings: Timings = {kind: {} for kind in inputs}
    starts_s = []
    for writer in (WriterName.EVIDENCE, WriterName.RETRIEVE):
        typer.echo(f"Timing the service with the {writer} writer", err=True)
        with timed_server(video.parent) as server:  # A new one, so that the first run is cold.
            starts_s.append(server.start_s)
            for kind, paths in inputs.items():
                timings[kind][f"`{writer}`"] = server.time(kind, paths, writer, runs, with_memory=True)
    if baseline:
        typer.echo("Timing the baseline", err=True)
        timings[Kind.VIDEO][BASELINE] = time_baseline(video, runs)
    if peer:
        typer.echo("Timing the peer", err=True)
        for kind, paths in inputs.items():
            timings[kind][PEER] = time_peer(kind, paths)

    megabytes = {kind: sum(path.stat().st_size for path in paths) / 1e6 for kind, paths in inputs.items()}
    print(
        f"On {cpu_count()} cores{', with AVX2 alone' if avx2 else ''}. "
        f"The video has {megabytes[Kind.VIDEO]:.0f} MB, and the photos {megabytes[Kind.PHOTOS]:.0f} MB.\n"
    )
    _print_table(timings)
    print(
        f"\nStart to ready, with the models on disk: {' and '.join(f'{s:.1f} s' for s in starts_s)}."
        "\nMemory is the PSS of all the service's processes, with every writer loaded, or a rival's RSS."
        f"\nBaseline: ResNet-101 in float32 on every tenth frame, scaled from the first {BASELINE_TIMED_S} s."
        "\nIts weights are random, which does not change its time. Loading models is timed on no side."
    )


def _print_table(timings: Timings) -> None:
    print("| Input | Method | Median s | Runs, s | Against baseline | Against peer | Sentences | Peak GB |")
    print("| --- " * 8 + "|")
    for kind, methods in timings.items():
        for name, timing in methods.items():
            speed_ups = (
                f"{methods[rival].median_s / timing.median_s:.1f}x" if rival in methods else ""
                for rival in (BASELINE, PEER)
            )
            print(
                f"| {INPUT_NAMES[kind]} | {name} | {timing.median_s:.2f} "
                f"| {', '.join(f'{run_s:.2f}' for run_s in timing.runs_s)} | {' | '.join(speed_ups)} "
                f"| {timing.sentences or ''} | {timing.peak_gb} |"
            )


if __name__ == "__main__":
    typer.run(main)
