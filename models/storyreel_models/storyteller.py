"""File in, story out."""

from collections.abc import Collection, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from storyreel_models.backbone import PictureEmbedder
from storyreel_models.bundle import Bundle
from storyreel_models.checking import Checker
from storyreel_models.errors import InvalidOptionError, MediaLimitError
from storyreel_models.events import EventClassifier
from storyreel_models.matching import Matcher
from storyreel_models.media.reading import IN_PROCESS, MediaReader
from storyreel_models.narration import ClipSelector
from storyreel_models.retrieval.retriever import Retriever
from storyreel_models.story import (
    MAX_PHOTOS,
    Kind,
    MediaFile,
    Options,
    Progress,
    Sentence,
    Story,
    WriterName,
    ignore_progress,
    part_of,
)
from storyreel_models.storyboard import Storyboard
from storyreel_models.timeline import Timeline
from storyreel_models.voting import Ballot
from storyreel_models.writers.catalogue import load_writers
from storyreel_models.writers.moment import Moment, Writer


def model_version(bundle: Bundle) -> str:
    return f"{version('storyreel')}+{bundle.fingerprint()}"


class Storyteller:
    """Safe to call from several threads."""

    def __init__(self, bundle: Bundle, backbone: PictureEmbedder, writers: Collection[WriterName]) -> None:
        matcher, checker, ballot = Matcher.load(bundle.folder), Checker.load(bundle), Ballot(bundle)
        self._backbone = backbone
        self._events = EventClassifier(bundle, ballot)
        self._retriever = Retriever(bundle, matcher, checker)
        self._storyboard = Storyboard(ballot, ClipSelector.load(bundle.folder, matcher), self._retriever)
        self._writers = load_writers(bundle, checker, writers)
        self.model_version = model_version(bundle)
        self.event_types = bundle.corpus.event_types
        self.backbone_name = backbone.name

    @classmethod
    def load(
        cls, weights_dir: Path | None = None, writers: Collection[WriterName] = tuple(WriterName)
    ) -> "Storyteller":
        """Downloads and converts whatever this machine does not have yet."""
        return cls(Bundle.load(weights_dir), PictureEmbedder(), writers)

    def tell_video(
        self,
        file: MediaFile,
        options: Options,
        progress: Progress = ignore_progress,
        reader: MediaReader = IN_PROCESS,
    ) -> Story:
        writer = self._writer(Kind.VIDEO, options.writer)
        video = reader.video(file, part_of(progress, 0, 0.25))
        pictures = [frame.picture for frame in video.frames]
        vectors = self._backbone([picture.pixels for picture in pictures], part_of(progress, 0.25, 0.55))
        timeline = Timeline(np.array([frame.time_s for frame in video.frames]), vectors, video.duration_s)
        event = self._events.classify(vectors)
        clips, moments = self._storyboard.plan(timeline, pictures, event.event_type, options.sentences)
        lines = writer.write(moments, part_of(progress, 0.55, 1))
        sentences = tuple(
            Sentence(
                line.text, line.evidence, moment.picture.jpeg, round(clip.start_s, 3), round(clip.end_s, 3)
            )
            for line, moment, clip in zip(lines, moments, clips, strict=True)
        )
        return Story(
            event.title,
            event.event_type,
            event.score,
            event.activity,
            sentences,
            vectors,
            frame_times_s=tuple(timeline.times_s.tolist()),
            duration_s=video.duration_s,
            captured_at=video.captured_at,
            warnings=video.warnings,
        )

    def tell_photos(
        self,
        files: Sequence[MediaFile],
        options: Options,
        progress: Progress = ignore_progress,
        reader: MediaReader = IN_PROCESS,
    ) -> Story:
        writer = self._writer(Kind.PHOTOS, options.writer)
        if not 1 <= len(files) <= MAX_PHOTOS:
            raise MediaLimitError(f"A story is told from 1 to {MAX_PHOTOS} photos, not {len(files)}.")
        photos = reader.photos(files, part_of(progress, 0, 0.2))
        vectors = self._backbone([photo.picture.pixels for photo in photos], part_of(progress, 0.2, 0.3))
        event = self._events.classify(vectors)
        clips = np.split(vectors, len(vectors))
        evidence = self._retriever.retrieve(clips, vectors, event.event_type)
        moments = [Moment(photo.picture, clips[n], evidence[n]) for n, photo in enumerate(photos)]
        lines = writer.write(moments, part_of(progress, 0.3, 1))
        sentences = tuple(
            Sentence(line.text, line.evidence, photos[n].picture.jpeg, photo_index=n)
            for n, line in enumerate(lines)
        )
        captured_at = next((photo.captured_at for photo in photos if photo.captured_at), None)
        return Story(
            event.title,
            event.event_type,
            event.score,
            event.activity,
            sentences,
            vectors,
            captured_at=captured_at,
        )

    def _writer(self, kind: Kind, name: WriterName) -> Writer:
        if (kind, name) not in self._writers:
            names = ", ".join(other for of_kind, other in self._writers if of_kind is kind)
            raise InvalidOptionError(f"There is no writer '{name}' for {kind}. Choose from: {names}.")
        return self._writers[kind, name]
