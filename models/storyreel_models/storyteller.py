"""File in, story out."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np

from storyreel_models.backbone import PictureEmbedder, whole
from storyreel_models.bundle import Bundle
from storyreel_models.checking import Checker
from storyreel_models.errors import InvalidOptionError, MediaLimitError
from storyreel_models.events import EventClassifier
from storyreel_models.media.reading import IN_PROCESS, MediaReader
from storyreel_models.narration import ClipSelector
from storyreel_models.retrieval.retriever import Evidence, Retriever, chosen_together
from storyreel_models.story import (
    CHOSEN,
    MAX_PHOTOS,
    WATCHED,
    Kind,
    MediaFile,
    Options,
    Progress,
    Sentence,
    Story,
    WriterName,
    ignore_progress,
    never_backwards,
    part_of,
)
from storyreel_models.storyboard import Storyboard, covering
from storyreel_models.voting import Ballot
from storyreel_models.watching import watch
from storyreel_models.writers.catalogue import load_writers
from storyreel_models.writers.moment import Moment, Writer


def model_version(bundle: Bundle) -> str:
    return f"{version('storyreel')}+{bundle.fingerprint()}"


class Storyteller:
    """Safe to call from several threads."""

    def __init__(self, bundle: Bundle, writers: Collection[WriterName]) -> None:
        checker = Checker.load(bundle)
        with ThreadPoolExecutor(1) as pool:  # Compiling a model keeps only one core busy.
            loading = pool.submit(load_writers, bundle, checker, writers)
            self._backbone, self._ballot = PictureEmbedder(), Ballot(bundle)
            self._events = EventClassifier(bundle, self._ballot)
            self._retriever = Retriever(bundle, checker)
            self._storyboard = Storyboard(ClipSelector.load(bundle.folder, bundle.matcher), self._retriever)
            self._writers = loading.result()
        self.model_version = model_version(bundle)
        self.event_types = bundle.corpus.event_types
        self.backbone_name = PictureEmbedder.name

    @classmethod
    def load(
        cls, weights_dir: Path | None = None, writers: Collection[WriterName] = tuple(WriterName)
    ) -> "Storyteller":
        """Downloads and converts whatever this machine does not have yet."""
        return cls(Bundle.load(weights_dir), writers)

    def tell_video(
        self,
        file: MediaFile,
        options: Options,
        progress: Progress = ignore_progress,
        reader: MediaReader = IN_PROCESS,
    ) -> Story:
        writer, progress = self._writer(Kind.VIDEO, options.writer), never_backwards(progress)
        watched = watch(file, reader, self._backbone, part_of(progress, 0, WATCHED))
        video, timeline = watched.video, watched.timeline
        progress(WATCHED)
        votes = self._ballot.votes(timeline.vectors)
        event = self._events.classify(votes)
        cards = self._ballot.are_title_cards(votes)
        planned = self._storyboard.plan(watched, cards, event, options.sentences)
        lines = writer.write([panel.moment for panel in planned], part_of(progress, CHOSEN, 1))
        panels = covering(planned, list(lines))
        sentences = tuple(
            Sentence(line.text, line.evidence, panel.jpeg, round(panel.start_s, 3), round(panel.end_s, 3))
            for line, panel in zip(lines.values(), panels, strict=True)
        )
        return Story(
            event.title or _surest_scene([panel.moment.evidence for panel in panels]),
            event.event_type,
            event.score,
            event.activity,
            sentences,
            timeline.vectors,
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
        writer, progress = self._writer(Kind.PHOTOS, options.writer), never_backwards(progress)
        if not 1 <= len(files) <= MAX_PHOTOS:
            raise MediaLimitError(f"A story is told from 1 to {MAX_PHOTOS} photos, not {len(files)}.")
        photos = reader.photos(files, part_of(progress, 0, WATCHED / 2))
        pixels = [photo.picture.pixels for photo in photos]
        features = self._backbone.features(pixels, part_of(progress, WATCHED / 2, WATCHED))
        vectors = whole(features)
        event = self._events.classify(self._ballot.votes(vectors))
        clips = np.split(vectors, len(vectors))
        evidence = chosen_together(self._retriever.rank(clips, vectors, event))
        moments = [Moment(*each) for each in zip(features, evidence, strict=True)]
        lines = writer.write(moments, part_of(progress, CHOSEN, 1))
        sentences = tuple(
            Sentence(line.text, line.evidence, photos[n].picture.jpeg, photo_index=n)
            for n, line in lines.items()
        )
        captured_at = next((photo.captured_at for photo in photos if photo.captured_at), None)
        return Story(
            event.title or _surest_scene(evidence),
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


def _surest_scene(story: Sequence[Evidence]) -> str:
    """As a title."""
    return max(story, key=lambda each: each.best_merit).candidates[0].scene.seen.removesuffix(".")
