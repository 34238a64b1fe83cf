"""The store without a queue or a server."""

import numpy as np

from storyreel.jobs.watch import Watch
from storyreel.jobs.worker import Worker
from storyreel.store.archive import Archive
from storyreel.store.ledger import StoryLedger
from storyreel.store.nodes import Roster
from storyreel.store.originals import Originals
from storyreel.store.reader import StoryReader
from storyreel.store.records import Submission
from storyreel_models.media.reading import IN_PROCESS
from storyreel_models.story import Kind, Options, Sentence, Story, WriterName


class Store:
    """A node whose jobs and chores the test runs itself."""

    def __init__(self, storage):
        self.engine, self.media, self.node_id = storage.engine, storage.media, storage.node_id
        self.originals = Originals(self.media, Archive([]))
        self.stories = StoryReader(self.engine)
        self.ledger = StoryLedger(self.engine, "1", "backbone")
        self.roster = Roster(self.engine)
        self.watch = Watch(self.roster, self.node_id, is_worker=True)
        self.jobs = []

    def add(self, ledger=None, enqueue=None, meanwhile=lambda: None, sentences=None):
        with self.media.new_upload() as upload:
            files = (upload.create(0, "empty.mp4").finish(),)
            meanwhile()
            submission = Submission(Kind.VIDEO, Options(WriterName.RETRIEVE, sentences), upload.folder, files)
            return (ledger or self.ledger).add(submission, enqueue or self.enqueue)[0]

    def add_told(self, story, ledger=None):
        story_id = self.add(ledger)
        assert (ledger or self.ledger).finish(self.jobs[-1], story)
        return story_id

    def enqueue(self, connection, job_id, kind):
        self.jobs.append(job_id)

    def worker(self, stage):
        return Worker(stage, IN_PROCESS, self.ledger, self.originals)


def told(*texts):
    """A story of a minute, in clips of equal length."""
    clip_s = 60 / len(texts)
    sentences = tuple(
        Sentence(text, (), b"jpeg", n * clip_s, (n + 1) * clip_s) for n, text in enumerate(texts)
    )
    return Story("Our day", "other", 0.9, None, sentences, np.ones((1, 4), np.float32))
