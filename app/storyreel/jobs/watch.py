"""How nodes stand in for each other: each shows that it lives, and tidies up after those that do not."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from storyreel.jobs.queue import JobQueue
from storyreel.store.database import OUTAGES
from storyreel.store.ledger import StoryLedger
from storyreel.store.nodes import Roster

BEATS_IN_A_TIMEOUT = 6
STOP_WITHIN_S = 2

logger = logging.getLogger(__name__)


class Watch:
    """Silence is counted in this node's own beats, so an outage of the database makes no node seem dead."""

    def __init__(self, roster: Roster, node_id: str, is_worker: bool) -> None:
        self._roster = roster
        self._node_id = node_id
        self._is_worker = is_worker
        self._last_seen: dict[str, int] = {}
        self._missed: Counter[str] = Counter()

    def beat(self) -> None:
        self._roster.beat(self._node_id, self._is_worker)
        seen = self._roster.beats()
        silent = [node for node, beats in seen.items() if self._last_seen.get(node) == beats]
        self._last_seen, self._missed = seen, Counter({node: self._missed[node] + 1 for node in silent})
        for node, missed in self._missed.items():
            if missed >= BEATS_IN_A_TIMEOUT:
                logger.warning("Node %s is silent, and is taken for dead", node)
                self._roster.remove(node)

    def hand_on_jobs(self, queue: JobQueue, ledger: StoryLedger) -> None:
        """Only the oldest node does it: a second would take a job from its new worker."""
        claims = queue.claims()
        living = self._roster.beats()  # Read last, since a node joins before it claims a job.
        if min(living, default=None) != self._node_id:
            return
        for claim in claims:
            if claim.node_id not in living:
                if story_id := ledger.requeue(claim.job_id):
                    logger.info("Story %s is queued again, since node %s is gone", story_id, claim.node_id)
                queue.release(claim)

    def leave(self) -> None:
        """Spares the others the wait."""
        with suppress(*OUTAGES):
            self._roster.remove(self._node_id)


@contextmanager
def repeating(task: Callable[[], None], node_timeout_s: float) -> Iterator[None]:
    """Now, and then once a beat. Each task has its own thread, so that a slow one cannot silence the node."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(node_timeout_s / BEATS_IN_A_TIMEOUT):
            try:
                task()
            except OUTAGES:
                logger.warning("The database cannot be used, so %s must wait", task.__name__)
            except Exception:
                logger.exception("%s failed, and will be tried again", task.__name__)

    task()
    thread = threading.Thread(target=repeat, name=task.__name__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join(STOP_WITHIN_S)
