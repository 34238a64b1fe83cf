"""How the numerical libraries use the cores. They read this once, as torch, numpy or FAISS is imported."""

import os


def keep_to_the_cpu_quota() -> None:
    """They would count the machine's cores, and not a container's share of them."""
    from loky import cpu_count  # Here, so that `--help` does not wait for it.

    os.environ.setdefault("OMP_NUM_THREADS", str(cpu_count()))


def share_the_cores() -> None:
    """Keeps to the quota, and lets idle threads sleep: spinning, they slow the next step of a story."""
    keep_to_the_cpu_quota()
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # The shortest spin there is: 2**4 cycles.
