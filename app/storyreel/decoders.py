"""Decodes in child processes, so that a file that crashes or hangs a decoder fails alone."""

import logging
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import traceback
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat
from multiprocessing.connection import Connection
from multiprocessing.util import get_temp_dir
from pathlib import Path
from typing import Any

from storyreel_models.errors import StoryreelError, UnreadableMediaError
from storyreel_models.media.decoder_pool import decoding_threads
from storyreel_models.media.photos import Photo
from storyreel_models.media.reading import MediaReader, Read, T
from storyreel_models.story import MediaFile, Progress, ignore_progress

# The system also kills a sound decoder, when memory is short.
MAX_TRIES = 2
# A video without an index is read through before its first frame is decoded.
SLOWEST_BYTES_A_SECOND = 5 * 10**6
TICK_S = 0.25
MAX_KEPT_PHOTO_SETS = 8
"""A decoded photo takes about 250 kB."""

if sys.platform == "win32":
    _PROCESSES = multiprocessing.get_context("spawn")
else:
    # A fork of a helper that has imported the decoders, and no model, starts in milliseconds.
    _PROCESSES = multiprocessing.get_context("forkserver")
# Starting a process polls all the others, which is not safe from two threads.
_PROCESSES_LOCK = threading.Lock()

logger = logging.getLogger(__name__)


class _DecoderLostError(Exception):
    """Says what became of it: "crashed", say."""


@dataclass(frozen=True, slots=True)
class HashedFile(MediaFile):
    """Equal to its copies: photos that come back from a bucket are known as those that were checked."""

    path: Path = field(compare=False)
    sha256: str


class IsolatedReader(MediaReader):
    """Each call gets a new process, so no file can affect the decoding of another story's."""

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._kept: OrderedDict[tuple[MediaFile, ...], list[Photo]] = OrderedDict()
        self._kept_lock = threading.Lock()
        # A child imports the command's module again, unless the helper has.
        _PROCESSES.set_forkserver_preload([__name__, "storyreel.cli"])
        self.photos([])  # Starts the helper, which the first story would otherwise wait for.

    def photos(self, files: Sequence[MediaFile], progress: Progress = ignore_progress) -> list[Photo]:
        """They are asked for twice, to be checked and then to be told, so they are kept in between."""
        with self._kept_lock:
            if photos := self._kept.pop(tuple(files), None):
                return photos
        photos = super().photos(files, progress)
        with self._kept_lock:
            self._kept[tuple(files)] = photos
            if len(self._kept) > MAX_KEPT_PHOTO_SETS:
                self._kept.popitem(last=False)
        return photos

    def each(self, read: Read[T], files: Sequence[MediaFile], progress: Progress) -> list[T]:
        results: list[T] = []
        threads = decoding_threads()
        for _ in range(MAX_TRIES):
            try:
                self._read_the_rest(read, files, results, progress, threads)
            except _DecoderLostError as error:
                fate, threads = str(error), 1  # One file at a time shows which is to blame.
                logger.warning("A decoder %s", fate)
            else:
                return results
        raise UnreadableMediaError(
            f"The decoder {fate} on {files[len(results)].name}, which is probably damaged. "
            "Copy it again from its source, or save it in another format."
        )

    def _read_the_rest(
        self, read: Read[T], files: Sequence[MediaFile], results: list[T], progress: Progress, threads: int
    ) -> None:
        rest = files[len(results) :]
        ours, theirs = _PROCESSES.Pipe()
        child = _PROCESSES.Process(target=_decode, args=(read, rest, theirs, threads), daemon=True)
        with ours:
            with theirs, _PROCESSES_LOCK:
                child.start()
            try:
                for file in rest:
                    results.append(
                        self._result(ours, file, lambda part: progress((len(results) + part) / len(files)))
                    )
            finally:
                with _PROCESSES_LOCK:
                    if child.is_alive():
                        child.kill()

    def _result(self, pipe: Connection, file: MediaFile, progress: Progress) -> Any:  # noqa: ANN401
        limit_s = self._timeout_s + file.path.stat().st_size / SLOWEST_BYTES_A_SECOND
        # Counted in ticks, since a machine that was paused has not kept the decoder waiting.
        fraction = silent_s = 0.0
        while silent_s < limit_s:
            progress(fraction)  # Also in silence, since this is how work is cancelled.
            if not pipe.poll(TICK_S):
                silent_s += TICK_S
                continue
            try:
                message = pipe.recv()
            except (EOFError, OSError) as error:
                raise _DecoderLostError("crashed") from error
            if isinstance(message, Exception):
                raise message
            if not isinstance(message, float):
                return message
            fraction, silent_s = message, 0.0
        raise _DecoderLostError(f"made no progress for {limit_s:.0f} s")


def remove_helper_socket() -> None:
    """For a process that will skip Python's own clean-up at exit."""
    shutil.rmtree(get_temp_dir())


def _decode(read: Read[object], files: Sequence[MediaFile], pipe: Connection, threads: int) -> None:
    """The child. It sends fractions done, and in the files' order each one's result or error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_closed, args=(pipe,), daemon=True).start()
    sending = threading.Lock()

    def send(message: object) -> None:
        with sending:
            pipe.send(message)

    with suppress(ConnectionError), ThreadPoolExecutor(threads) as pool:
        try:
            for result in pool.map(read, files, repeat(lambda fraction: send(float(fraction)))):
                send(result)
        except StoryreelError as error:
            send(error)
        except Exception:  # noqa: BLE001
            send(RuntimeError(f"In the decoder:\n{traceback.format_exc()}"))


def _exit_when_closed(pipe: Connection) -> None:
    """The parent sends nothing, so the pipe stirs only when it is gone."""
    pipe.poll(None)
    os._exit(1)
