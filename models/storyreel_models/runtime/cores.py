"""Keeps the numerical libraries within a container's share of the cores. They would count the machine's."""

import os


def keep_to_the_cpu_quota() -> None:
    """Call it before torch, numpy or FAISS is imported."""
    from loky import cpu_count

    os.environ.setdefault("OMP_NUM_THREADS", str(cpu_count()))


def share_the_cores() -> None:
    """Likewise, and stops their idle threads from spinning on cores that the next step of a story needs."""
    keep_to_the_cpu_quota()
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
