"""The peak memory of a process and all its children."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

LOOK_EVERY_S = 0.05


def peak_bytes(process_id: int, work: Callable[[], object]) -> int:
    """While `work` runs. Linux's PSS: resident memory, with a page that processes share counted once.

    Looking takes CPU time, so the same run should not be timed.
    """
    parent, peak = psutil.Process(process_id), 0
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            with suppress(psutil.NoSuchProcess):
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            wait([working], LOOK_EVERY_S)
    working.result()
    return peak
