import errno
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from select import select
from subprocess import PIPE
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fsspec.implementations.local import LocalFileSystem
from service_support import PATIENCE_S, Stage, eventually, media_entries, media_files, started
from store_support import Store, told
from ulid import ULID

from storyreel.errors import DiskFullError, StartupError, UnavailableError
from storyreel.jobs.watch import BEATS_IN_A_TIMEOUT
from storyreel.jobs.worker import MAX_ATTEMPTS, Worker, WorkerStopped
from storyreel.node import open_storage
from storyreel.settings import Settings
from storyreel.store import tables
from storyreel.store.archive import Archive
from storyreel.store.incoming import IncomingFile
from storyreel.store.ledger import StoryLedger
from storyreel.store.media import MediaStore
from storyreel.store.originals import Originals
from storyreel.store.places import RemoteStore
from storyreel.store.reader import StoryReader
from storyreel.store.records import Failure, Filters, Status
from storyreel_models.media.reading import IN_PROCESS
from storyreel_models.story import Kind


@pytest.fixture
def other(own_settings):
    """A second node on the same database and data folder."""
    with open_storage(own_settings) as storage:
        yield Store(storage)


def test_the_migrations_build_the_schema_that_the_code_uses(store):
    with store.engine.connect() as connection:
        # The full-text index is each database's own, and is tested by what it finds.
        options = {"include_name": lambda name, *_: not (name or "").startswith("story_words")}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), tables.metadata) == []


def test_migrating_again_keeps_the_stories(store, own_settings):
    story_id = store.add()
    store.ledger.finish(store.jobs[0], told("We had cake."))
    with open_storage(own_settings) as storage:
        assert StoryReader(storage.engine).get(story_id) == store.stories.get(story_id)
        assert StoryReader(storage.engine).thumbnail(story_id, 0) == b"jpeg"


def test_processes_that_start_at_once_on_an_empty_database_all_migrate_it(own_settings):
    script = (
        "from storyreel.node import open_storage; from storyreel.settings import Settings\n"
        "print(flush=True); input()\n"
        "with open_storage(Settings()): pass"
    )
    environment = os.environ | {
        "STORYREEL_DATA_DIR": str(own_settings.data_dir),
        "STORYREEL_DATABASE_URL": own_settings.database_url.get_secret_value(),
    }
    with ExitStack() as stack:
        starts = [
            stack.enter_context(
                started([sys.executable, "-c", script], env=environment, stdin=PIPE, stdout=PIPE, bufsize=0)
            )
            for _ in range(3)
        ]
        for start in starts:
            assert select([start.stdout], [], [], PATIENCE_S)[0]
        for start in starts:
            start.stdin.write(b"go\n")
        assert [start.wait(PATIENCE_S) for start in starts] == [0, 0, 0]
    assert len(list(own_settings.data_dir.glob("media/library-*"))) == 1


def test_a_database_from_a_newer_release_is_refused(store, own_settings):
    with store.engine.begin() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(StartupError, match="newer Storyreel"), open_storage(own_settings):
        pass


def test_a_node_that_looks_for_media_elsewhere_is_refused(store, own_settings, tmp_path):
    astray = own_settings.model_copy(update={"media_url": str(tmp_path / "elsewhere")})
    with pytest.raises(StartupError, match="STORYREEL_MEDIA_URL"), open_storage(astray):
        pass


def test_a_new_model_tells_the_same_bytes_again(store):
    assert store.add() == store.add() != store.add(StoryLedger(store.engine, "2", "backbone"))


def test_a_story_that_was_queued_before_an_upgrade_and_told_after_it_is_not_told_again(store):
    story_id, upgraded = store.add(), StoryLedger(store.engine, "2", "backbone")
    upgraded.finish(store.jobs[0], told("We had cake."))
    assert store.add(upgraded) == story_id


def test_the_same_bytes_queued_before_and_after_an_upgrade_are_both_finished(store):
    upgraded = StoryLedger(store.engine, "2", "backbone")
    store.add()
    later_id = store.add(upgraded)
    assert [upgraded.finish(job_id, told("We had cake.")) for job_id in store.jobs] == [True, True]
    assert store.add(upgraded) == later_id


def test_a_story_that_is_tried_again_has_waited_only_since_then(store):
    story_id = store.add()
    store.ledger.fail(store.jobs[0], Failure("code", "The first try."))
    created_at = store.stories.get(story_id).created_at
    eventually(lambda: ULID().datetime > created_at)

    assert store.add() == story_id
    assert store.stories.oldest_unfinished(Kind.VIDEO) > created_at


def test_there_is_no_story_without_its_job(store, tmp_path):
    with pytest.raises(ZeroDivisionError):
        store.add(enqueue=lambda connection, job_id, kind: 1 / 0)
    assert store.stories.page(Filters(), 1).stories == media_entries(tmp_path) == []


def test_a_job_of_an_earlier_try_cannot_touch_the_story(store):
    story_id = store.add()
    store.ledger.fail(store.jobs[0], Failure("code", "The first try."))
    assert store.add() == story_id

    store.ledger.fail(store.jobs[0], Failure("code", "The first try again."))

    assert store.ledger.begin(store.jobs[0]) is None
    assert store.stories.get(story_id).status is Status.QUEUED


def test_starting_on_another_database_removes_no_upload(store, tmp_path):
    store.add()
    with open_storage(Settings(data_dir=tmp_path, database_url=f"sqlite:///{tmp_path}/other.db")) as storage:
        storage.media.sweep()
    assert len(media_files(tmp_path)) == 1


def test_of_two_runs_of_one_job_only_the_first_to_end_counts(store, tmp_path):
    story_id, job_id = store.add(), store.jobs[0]

    assert store.ledger.finish(job_id, told("First."))
    assert not store.ledger.finish(job_id, told("Second."))
    assert not store.ledger.fail(job_id, Failure("code", "Third."))

    assert [sentence.text for sentence in store.stories.get(story_id).sentences] == ["First."]
    store.media.sweep()
    assert len(media_files(tmp_path)) == 1


def test_a_node_is_taken_for_dead_only_after_unbroken_silence_and_can_come_back(store, other):
    for _ in range(2):
        other.watch.beat()
        for _ in range(BEATS_IN_A_TIMEOUT):
            store.watch.beat()
        assert other.node_id in store.roster.beats()

    store.watch.beat()
    assert store.roster.beats().keys() == {store.node_id}
    other.watch.beat()
    assert store.roster.count_workers() == 2


def test_an_upload_to_a_living_node_is_swept_by_none(store, other, tmp_path):
    store.watch.beat()
    store.add(meanwhile=lambda: [node.media.sweep() for node in (store, other)])
    assert len(media_files(tmp_path)) == 1


def test_an_upload_that_was_swept_while_its_node_stalled_is_not_acknowledged(store, other, tmp_path):
    with pytest.raises(UnavailableError, match="Send it again"):
        store.add(meanwhile=other.media.sweep)
    assert store.stories.page(Filters(), 1).stories == media_entries(tmp_path) == []


def test_an_upload_of_unstated_size_leaves_room_for_the_database(tmp_path):
    with (
        closing(IncomingFile(tmp_path / "0", "big.mp4", min_free_bytes=10**18)) as file,
        pytest.raises(DiskFullError),
    ):
        file.write(memoryview(b"x"))


def test_a_worker_with_no_room_to_fetch_an_upload_waits_for_some(store, tmp_path):
    faults = [OSError(errno.ENOSPC, "No space left on device")]

    class FullAtFirst(LocalFileSystem):
        def get_file(self, *paths):
            if faults:
                raise faults.pop()
            super().get_file(*paths)

    story_id = store.add()
    place = RemoteStore(FullAtFirst(skip_instance_cache=True), str(tmp_path / "media"), tmp_path)
    media = MediaStore(store.engine, place, store.node_id, min_free_bytes=0)
    storyteller = SimpleNamespace(tell_video=lambda *arguments: told("We had cake."))

    Worker(Stage(storyteller), IN_PROCESS, store.ledger, Originals(media, Archive([]))).run(store.jobs[0])

    assert (faults, store.stories.get(story_id).status) == ([], Status.DONE)
    assert len(media_files(tmp_path)) == 1


def test_a_story_whose_upload_has_vanished_fails_with_that_reason(store, tmp_path):
    story_id = store.add()
    shutil.rmtree(media_files(tmp_path)[0].parent)

    store.worker(Stage(None)).run(store.jobs[0])

    assert "empty.mp4 is missing" in store.stories.get(story_id).failure.detail


def test_a_story_that_keeps_killing_its_worker_fails_with_that_reason(store, tmp_path):
    story_id = store.add()
    for _ in range(MAX_ATTEMPTS):
        store.ledger.begin(store.jobs[0])

    store.worker(Stage(None)).run(store.jobs[0])

    assert f"died {MAX_ATTEMPTS} times" in store.stories.get(story_id).failure.detail
    assert media_entries(tmp_path) == []


def test_an_orderly_stop_queues_the_story_again_and_counts_no_attempt(store):
    story_id = store.add()
    stage = Stage(None)
    stage.curtain_up.clear()
    worker = store.worker(stage)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(worker.run, store.jobs[0])
        eventually(lambda: stage.runs)

        worker.stop()

        assert isinstance(run.exception(PATIENCE_S), WorkerStopped)
    assert store.stories.get(story_id).status is Status.QUEUED
    assert store.ledger.begin(store.jobs[0]).attempt == 1
