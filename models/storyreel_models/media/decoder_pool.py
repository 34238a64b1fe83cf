"""One file's decoders, spread over the cores."""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import Empty, SimpleQueue

from loky import cpu_count

from storyreel_models.media.container import open_source
from storyreel_models.media.decoding import Decoder, Frame, Run
from storyreel_models.story import MediaFile

MAX_THREADS = 8
"""Each holds pictures at their full size: up to 200 MB of 4K video."""
MAX_BUFFERED_RUN = 16
"""Runs of more frames are not decoded side by side, since each would wait in memory for its turn."""


def decoding_threads() -> int:
    """Within a container's quota."""
    return min(int(cpu_count()), MAX_THREADS)


class DecoderPool:
    """Opens a decoder when none is idle, and keeps it: opening reads the whole index."""

    def __init__(self, file: MediaFile, on_damage: Callable[[int], None]) -> None:
        self._file = file
        self._on_damage = on_damage
        self._sources = ExitStack()
        self._idle: dict[tuple[int, bool], SimpleQueue[Decoder]] = defaultdict(SimpleQueue)

    def close(self) -> None:
        self._sources.close()

    def frames(self, runs: list[Run]) -> Generator[Frame, None, None]:
        """Many short runs get a thread each. A few long ones take turns, each with every thread."""
        threads = decoding_threads()
        are_many = len(runs) >= 2 * threads and all(len(run.times_s) <= MAX_BUFFERED_RUN for run in runs)
        if are_many or all(run.is_keyframe_alone for run in runs):
            yield from self._side_by_side(runs, threads)
        else:
            for run in runs:
                yield from self._decode(run, 1 if run.is_keyframe_alone else threads)

    def _side_by_side(self, runs: list[Run], threads: int) -> Iterator[Frame]:
        pool = ThreadPoolExecutor(threads, thread_name_prefix="decode")
        try:
            pending: deque[Future[list[Frame]]] = deque()
            for run in runs:
                pending.append(pool.submit(list, self._decode(run, 1)))
                if len(pending) > 4 * threads:
                    yield from pending.popleft().result()
            for future in pending:
                yield from future.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _decode(self, run: Run, threads: int) -> Iterator[Frame]:
        idle = self._idle[threads, run.is_keyframe_alone]
        try:
            decoder = idle.get_nowait()
        except Empty:
            source = self._sources.enter_context(open_source(self._file))
            decoder = Decoder(source, threads, self._on_damage, keyframes_only=run.is_keyframe_alone)
        yield from decoder.frames(run)
        idle.put(decoder)
