"""The durable queue: DBOS, in the stories' own database. A process can have one at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

from storyreel_models.story import Kind

APPLICATION = "storyreel"
WORKFLOW = "tell_story"
# Fixed, since DBOS resumes only the jobs of its own version and would derive one from our source.
WORKFLOW_VERSION = "1"
# A new job wakes its queue at once. This is only the pause between one job and the next.
POLL_EVERY_S = 0.25
# A job raises only when it cannot record its outcome. This waits out a database or disk for over an hour.
MAX_TRIES = 100
MAX_PAUSE_BETWEEN_TRIES_S = 60


class JobQueue:
    """One lane for each kind of story, so that photos never wait behind videos."""

    def __init__(self, client: DBOSClient) -> None:
        self._client = client

    def enqueue(self, connection: sa.Connection, job_id: str, kind: Kind) -> None:
        """In the caller's transaction: there is never a story without its job."""
        self._client.enqueue_in_transaction(
            connection,
            {
                "workflow_name": WORKFLOW,
                "workflow_id": job_id,
                "queue_name": kind.value,
                "app_version": WORKFLOW_VERSION,
            },
            job_id,
        )

    def wake(self, kind: Kind) -> None:
        DBOS.wake_queue(kind.value)


@contextmanager
def working_queue(engine: sa.Engine, run: Callable[[str], None]) -> Iterator[JobQueue]:
    """Calls `run` with each job's id, starting with those that the last process left unfinished."""

    @DBOS.step(retries_allowed=True, max_attempts=MAX_TRIES, max_interval_seconds=MAX_PAUSE_BETWEEN_TRIES_S)
    def run_job(job_id: str) -> None:
        run(job_id)

    # The worker limits attempts instead: DBOS would count orderly stops, and leave the story running.
    @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
    def tell_story(job_id: str) -> None:
        run_job(job_id)

    serializer = DBOSPortableJSONSerializer()
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": WORKFLOW_VERSION,
            "system_database_engine": engine,
            "serializer": serializer,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
    )
    try:
        DBOS.launch()
        for kind in Kind:
            # One story uses every core, so a second in the same lane would only slow the first.
            DBOS.register_queue(kind.value, worker_concurrency=1, polling_interval_sec=POLL_EVERY_S)
        yield JobQueue(
            DBOSClient(system_database_engine=engine, serializer=serializer, application_name=APPLICATION)
        )
    finally:
        DBOS.destroy(destroy_registry=True)
