"""File in, story out."""

from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from storyreel_models.backbone import PictureEmbedder
from storyreel_models.bundle import Bundle
from storyreel_models.errors import InvalidOptionError, MediaLimitError
from storyreel_models.events import EventClassifier
from storyreel_models.media.picture import Picture
from storyreel_models.media.reading import IN_PROCESS, MediaReader
from storyreel_models.narration import select_clips
from storyreel_models.retrieval.index import VectorIndex
from storyreel_models.retrieval.retriever import Evidence, Retriever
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
from storyreel_models.timeline import Clip, Timeline
from storyreel_models.vectors import unit
from storyreel_models.writers.catalogue import load_writers
from storyreel_models.writers.moment import Moment, Writer


def model_version(bundle: Bundle) -> str:
    return f"{version('storyreel')}+{bundle.fingerprint()}"


class Storyteller:
    """Safe to call from several threads."""

    def __init__(
        self, bundle: Bundle, backbone: PictureEmbedder, writers: Mapping[tuple[Kind, WriterName], Writer]
    ) -> None:
        self._bundle, self._backbone, self._writers = bundle, backbone, writers
        self._events = EventClassifier(bundle)
        self._retriever = Retriever(bundle.corpus, VectorIndex.build(bundle.scene_vectors))
        self.model_version = model_version(bundle)
        self.event_types = self._events.event_types
        self.backbone_name = backbone.name

    @classmethod
    def load(
        cls, weights_dir: Path | None = None, writers: Collection[WriterName] = tuple(WriterName)
    ) -> "Storyteller":
        """Downloads and converts whatever this machine does not have yet."""
        bundle = Bundle.load(weights_dir)
        return cls(bundle, PictureEmbedder(), load_writers(bundle, writers))

    def tell_video(
        self,
        file: MediaFile,
        options: Options,
        progress: Progress = ignore_progress,
        reader: MediaReader = IN_PROCESS,
    ) -> Story:
        writer = self._writer(Kind.VIDEO, options.writer)
        video = reader.video(file, part_of(progress, 0, 0.25))
        frames = video.frames
        pictures = [frame.picture for frame in frames]
        vectors = self._backbone([picture.pixels for picture in pictures], part_of(progress, 0.25, 0.55))
        timeline = Timeline(np.array([frame.time_s for frame in frames]), vectors, video.duration_s)
        event = self._events.classify(vectors)
        clips = select_clips(timeline, options.sentences)
        evidence = self._retriever.retrieve(unit([vectors[list(clip.frames)].mean(axis=0) for clip in clips]))
        moments = [self._moment(*pair, timeline, pictures) for pair in zip(clips, evidence, strict=True)]
        lines = writer.write(moments, part_of(progress, 0.55, 1))
        sentences = tuple(
            Sentence(line.text, line.evidence, moment.picture.jpeg, clip.start_s, clip.end_s)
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
        evidence = self._retriever.retrieve(vectors)
        moments = [Moment(photo.picture, vectors[n : n + 1], evidence[n]) for n, photo in enumerate(photos)]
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

    def _moment(
        self, clip: Clip, evidence: Evidence, timeline: Timeline, pictures: Sequence[Picture]
    ) -> Moment:
        """Shows the frame that best fits the scene chosen for the clip."""
        fits = timeline.vectors @ self._bundle.scene_vectors[evidence.chosen.row]
        rows = sorted(clip.frames, key=lambda row: -fits[row])
        return Moment(pictures[rows[0]], timeline.vectors[rows], evidence)
