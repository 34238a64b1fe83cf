from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from service_support import Stage, eventually, media_entries, media_files

from storyreel.errors import StartupError
from storyreel.jobs.worker import MAX_ATTEMPTS, Worker, WorkerStopped
from storyreel.library import open_storage
from storyreel.settings import Settings
from storyreel.store import tables
from storyreel.store.ledger import StoryLedger
from storyreel.store.media import MediaStore
from storyreel.store.reader import StoryReader
from storyreel.store.records import Failure, Filters, Status, Submission
from storyreel_models.story import Kind, Options, WriterName


class Store:
    """A store whose jobs the test runs itself."""

    def __init__(self, engine, data_dir):
        self.engine = engine
        self.stories = StoryReader(engine)
        self.ledger = StoryLedger(engine, "1", "backbone")
        self.media = MediaStore(data_dir / "media", self.stories.owns_media)
        self.jobs = []

    def add(self, ledger=None, enqueue=None):
        with self.media.new_folder() as folder:
            files = (self.media.create(folder, 0, "empty.mp4").finish(),)
            submission = Submission(Kind.VIDEO, Options(WriterName.RETRIEVE), folder, files)
            return (ledger or self.ledger).add(submission, enqueue or self.enqueue)[0]

    def enqueue(self, connection, job_id, kind):
        self.jobs.append(job_id)


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path, database_url=None)


@pytest.fixture
def store(settings):
    with open_storage(settings) as engine:
        yield Store(engine, settings.data_dir)


def test_the_migrations_build_the_schema_that_the_code_uses(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_from_a_newer_release_is_refused(settings):
    with open_storage(settings) as engine, engine.begin() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(StartupError, match="newer Storyreel"), open_storage(settings):
        pass


def test_a_second_server_on_the_same_folder_is_refused(store, settings):
    with pytest.raises(StartupError, match="Another server"), open_storage(settings):
        pass


def test_a_new_model_tells_the_same_bytes_again(store):
    assert store.add() == store.add() != store.add(StoryLedger(store.engine, "2", "backbone"))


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
    MediaStore(tmp_path / "media", is_owned=lambda folder: False).settle_leftovers()
    assert len(media_files(tmp_path)) == 1


def test_a_story_that_keeps_killing_the_server_fails_with_that_reason(store, tmp_path):
    story_id = store.add()
    for _ in range(MAX_ATTEMPTS):
        store.ledger.begin(store.jobs[0])

    Worker(Stage(None), store.ledger, store.media).run(store.jobs[0])

    assert f"died {MAX_ATTEMPTS} times" in store.stories.get(story_id).failure.detail
    assert media_entries(tmp_path) == []


def test_an_orderly_stop_queues_the_story_again_and_counts_no_attempt(store):
    story_id = store.add()
    stage = Stage(None)
    stage.curtain_up.clear()
    worker = Worker(stage, store.ledger, store.media)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(worker.run, store.jobs[0])
        eventually(lambda: stage.runs)

        worker.stop()

        assert isinstance(run.exception(), WorkerStopped)
    assert store.stories.get(story_id).status is Status.QUEUED
    assert store.ledger.begin(store.jobs[0]).attempt == 1
