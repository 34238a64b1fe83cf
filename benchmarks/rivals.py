"""Times what Storyreel is compared with, each in a new process. Loading its model is not timed."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.timed_stories import Timing
from storyreel_models.story import Kind, MediaFile

BASELINE_TIMED_S = 60


def time_baseline(video: Path, runs: int) -> Timing:
    return _apart(_time_baseline, video, runs)


def time_peer(kind: Kind, paths: list[Path]) -> Timing:
    """Once, as it is slow."""
    return _apart(_time_peer, kind, paths)


def _apart(task: Callable[..., Timing], *arguments: object) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(task, *arguments).result()


def _time_baseline(video: Path, runs: int) -> Timing:
    from benchmarks.baseline import time_baseline

    return Timing([time_baseline(video, BASELINE_TIMED_S) for _ in range(runs)], None, _own_peak_bytes())


def _time_peer(kind: Kind, paths: list[Path]) -> Timing:
    from benchmarks.quality.inputs import Input
    from benchmarks.quality.tellers import load_teller

    tell = load_teller("peer")
    started = time.perf_counter()
    told = tell(Input(kind.value, kind, [MediaFile(path, path.name) for path in paths], []))
    return Timing([time.perf_counter() - started], len(told), _own_peak_bytes())


def _own_peak_bytes() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
