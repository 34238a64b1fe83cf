"""The writers that say the retrieved sentences themselves."""

from collections.abc import Sequence

from storyreel_models.story import Progress
from storyreel_models.writers.moment import Line, Moment


class RetrieveVideoWriter:
    def write(self, moments: Sequence[Moment], progress: Progress) -> list[Line]:
        scenes = [moment.evidence.chosen.scene for moment in moments]
        return [Line(scene.seen, (scene.seen,)) for scene in scenes]


class RetrievePhotoWriter:
    def write(self, moments: Sequence[Moment], progress: Progress) -> list[Line]:
        scenes = [moment.evidence.chosen.scene for moment in moments]
        return [Line(scene.told, (scene.seen,)) for scene in scenes]
