"""One process's part in the library, put together and taken apart in the right order."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from storyreel.decoders import IsolatedReader
from storyreel.jobs.queue import open_queue
from storyreel.jobs.watch import Watch, repeating
from storyreel.jobs.worker import Worker
from storyreel.library import Library
from storyreel.search.lazy import LazySearch
from storyreel.settings import Settings
from storyreel.store.archive import Archive
from storyreel.store.data_folder import make_data_folder, node_folder
from storyreel.store.database import open_database, private_sqlite_url
from storyreel.store.ledger import StoryLedger
from storyreel.store.media import MediaStore
from storyreel.store.nodes import Roster
from storyreel.store.originals import Originals
from storyreel.store.places import open_place
from storyreel.store.reader import StoryReader

if TYPE_CHECKING:
    from storyreel_models.storyteller import Storyteller


@dataclass(frozen=True, slots=True)
class Storage:
    node_id: str
    engine: sa.Engine
    media: MediaStore


@dataclass(frozen=True, slots=True)
class Model:
    version: str
    backbone_name: str
    event_types: tuple[str, ...]
    storyteller: Storyteller | None
    """None on a node that does not work the queue."""

    @classmethod
    def of(cls, storyteller: Storyteller) -> Model:
        return cls(storyteller.model_version, storyteller.backbone_name, storyteller.event_types, storyteller)

    @classmethod
    def described(cls, weights_dir: Path | None) -> Model:
        """Downloads nothing, and loads no network."""
        from storyreel_models.backbone import PictureEmbedder
        from storyreel_models.bundle import Bundle
        from storyreel_models.storyteller import model_version

        bundle = Bundle.load(weights_dir)
        return cls(model_version(bundle), PictureEmbedder.name, bundle.corpus.event_types, None)


@contextmanager
def open_storage(settings: Settings) -> Iterator[Storage]:
    """Migrates the database and finds the media. Quick, so that a fault shows before models load."""
    data_dir, given = settings.data_dir, settings.database_url
    make_data_folder(data_dir)
    url = given.get_secret_value() if given else private_sqlite_url(data_dir / "storyreel.db")
    with (
        open_database(url) as engine,
        node_folder(data_dir, on_dead=Roster(engine).remove) as scratch,
    ):
        place = open_place(settings.media_url or str(data_dir / "media"), scratch)
        media = MediaStore(engine, place, scratch.name, settings.min_free_bytes)
        media.check_place()
        yield Storage(scratch.name, engine, media)


@contextmanager
def open_library(settings: Settings, storage: Storage, model: Model) -> Iterator[Library]:
    """Stands in for dead nodes and, given a storyteller, works the queue, until the block ends."""
    engine, media = storage.engine, storage.media
    roster = Roster(engine)
    ledger = StoryLedger(engine, model.version, model.backbone_name, settings.keep_videos)
    originals = Originals(media, Archive(settings.archive_dirs))
    reader = IsolatedReader(settings.decode_timeout_s)
    worker = Worker(model.storyteller, reader, ledger, originals) if model.storyteller else None
    watch = Watch(roster, storage.node_id, is_worker=worker is not None)

    def hand_on_jobs() -> None:
        watch.hand_on_jobs(queue, ledger)

    with ExitStack() as stack:
        # A node joins before it can claim a job, and leaves when it no longer can.
        stack.callback(watch.leave)
        stack.enter_context(repeating(watch.beat, settings.node_timeout_s))
        queue = stack.enter_context(open_queue(engine, storage.node_id, worker.run if worker else None))
        if worker:
            stack.callback(worker.stop)
        stack.enter_context(repeating(hand_on_jobs, settings.node_timeout_s))
        stack.enter_context(repeating(media.sweep, settings.node_timeout_s))
        yield Library(
            StoryReader(engine),
            media,
            originals,
            ledger,
            queue,
            roster,
            reader,
            LazySearch(engine),
            model.event_types,
        )
