"""Each archive in released/ is what that release's own server left when it was stopped.

It holds the data folder, a dump of the database if that was Postgres, and the server's last list of stories:
a told video, a failed one, told photos and a queued video.
"""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest
import sqlalchemy as sa
from service_support import PATIENCE_S, Stage
from store_support import Store, told

from benchmarks.postgres import postgres_programs
from storyreel.api.schemas import Story
from storyreel.node import open_storage
from storyreel.settings import Settings
from storyreel.store import tables
from storyreel.store.ledger import StoryLedger
from storyreel.store.records import Correction, Filters, SentenceEdit, Status
from storyreel_models.story import Options, WriterName


@pytest.fixture
def upgraded(new_database, tmp_path):
    url = new_database()
    release = f"0.1.0-{'postgres' if url else 'sqlite'}.zip"
    shutil.unpack_archive(Path(__file__).with_name("released") / release, tmp_path)
    if url:
        psql = [postgres_programs() / "psql", "--quiet", "--set=ON_ERROR_STOP=1", "--file=dump.sql", url]
        subprocess.run(psql, cwd=tmp_path, check=True, timeout=PATIENCE_S)
    with open_storage(Settings(data_dir=tmp_path / "data", database_url=url)) as storage:
        yield Store(storage)


@pytest.fixture
def listed_before(upgraded, tmp_path):
    return json.loads((tmp_path / "listed.json").read_text(encoding="utf-8"))["items"]


def as_far_as_in(old, new):
    """`new`, without the fields that have been added since."""
    if isinstance(old, dict):
        return {name: as_far_as_in(old[name], new[name]) for name in old}
    if isinstance(old, list):
        return [as_far_as_in(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_every_story_picture_and_upload_is_as_it_was(upgraded, listed_before):
    upgraded.media.sweep()
    stories = upgraded.stories.page(Filters(), 10).stories

    assert (
        as_far_as_in(listed_before, [Story.of(s).model_dump(mode="json") for s in stories]) == listed_before
    )
    assert [story.has_originals for story in stories] == [True, True, False, True]
    for story in stories:
        assert not story.corrected
        for position, sentence in enumerate(story.sentences):
            assert upgraded.stories.thumbnail(story.id, position).startswith(b"\xff\xd8")
            assert story in upgraded.stories.page(Filters(q=sentence.text), 10).stories
        for position, file in enumerate(story.files if story.has_originals else []):
            with upgraded.originals.open(upgraded.stories.submission(story.id), position) as original:
                assert hashlib.sha256(original.read()).hexdigest() == file.sha256
    with upgraded.engine.connect() as connection:
        assert len(connection.execute(sa.select(tables.embeddings)).all()) == 2


def test_old_stories_are_found_by_their_bytes_finished_corrected_and_retold(
    upgraded, listed_before, storyteller
):
    queued, *_, video = listed_before
    same_model = StoryLedger(upgraded.engine, video["model_version"], "backbone")
    assert same_model.add(upgraded.stories.submission(video["id"]), upgraded.enqueue) == (video["id"], False)

    with upgraded.engine.connect() as connection:
        job_id = connection.scalar(sa.select(tables.stories.c.job_id).filter_by(id=queued["id"]))
    upgraded.worker(Stage(storyteller)).run(job_id)
    assert upgraded.stories.get(queued["id"]).status is Status.DONE

    upgraded.ledger.correct(video["id"], Correction(sentences=[SentenceEdit(0, "Felix.")]))
    upgraded.ledger.retell(video["id"], Options(WriterName.RETRIEVE), upgraded.enqueue)
    upgraded.ledger.finish(upgraded.jobs[0], told("A cat.", "It sleeps."))
    assert Story.of(upgraded.stories.get(video["id"])).text == "Felix. It sleeps."
