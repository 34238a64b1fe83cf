"""The durable queue: DBOS, in the stories' own database. A process can have one at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, error

from storyreel_models.story import Kind

APPLICATION = "storyreel"
WORKFLOW = "tell_story"
# Fixed, since DBOS resumes only the jobs of its own version and would derive one from our source.
WORKFLOW_VERSION = "1"
# A job wakes its own node's queue when it is added, and when it ends. This is for other nodes.
POLL_EVERY_S = 0.25
# A lane has room again only once DBOS has recorded the job's end, for which it has no hook.
RECORDING_S = 0.02


@dataclass(frozen=True, slots=True)
class Claim:
    """A job that a node has taken."""

    job_id: str
    node_id: str | None
    lane: str | None


class JobQueue:
    """One lane for each kind of story, so that photos never wait behind videos."""

    def __init__(self, client: DBOSClient, is_worked_here: bool) -> None:
        self._client = client
        self._is_worked_here = is_worked_here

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
        if self._is_worked_here:
            DBOS.wake_queue(kind.value)

    def claims(self) -> list[Claim]:
        taken = self._client.list_workflows(status="PENDING", load_input=False, load_output=False)
        return [Claim(job.workflow_id, job.executor_id, job.queue_name) for job in taken]

    def release(self, claim: Claim) -> None:
        """The job goes back to its old place in the lane."""
        self._client.resume_workflow(claim.job_id, queue_name=claim.lane)


@contextmanager
def open_queue(engine: sa.Engine, node_id: str, run: Callable[[str], None] | None) -> Iterator[JobQueue]:
    """Calls `run` with each job's id. Without it, this node only adds jobs for others."""
    serializer = DBOSPortableJSONSerializer()
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": WORKFLOW_VERSION,
            "executor_id": node_id,
            "system_database_engine": engine,
            "serializer": serializer,
            "use_listen_notify": False,
            "enable_otlp": False,
            "log_level": "ERROR",
        }
    )
    try:
        if run is None:
            DBOS.listen_queues([])
        else:
            # The worker limits attempts instead: DBOS would count orderly stops, and leave the story running.
            @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
            def tell_story(job_id: str) -> None:
                run(job_id)
                threading.Timer(RECORDING_S, _wake_lanes).start()

        DBOS.launch()
        for kind in Kind:
            # One story uses every core, so a second in the same lane would only slow the first.
            DBOS.register_queue(kind.value, worker_concurrency=1, polling_interval_sec=POLL_EVERY_S)
        client = DBOSClient(
            system_database_engine=engine, serializer=serializer, application_name=APPLICATION
        )
        yield JobQueue(client, is_worked_here=run is not None)
    finally:
        DBOS.destroy(destroy_registry=True)


def _wake_lanes() -> None:
    with suppress(error.DBOSException):  # The queue has been closed meanwhile.
        for kind in Kind:
            DBOS.wake_queue(kind.value)
