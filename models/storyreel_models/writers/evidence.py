"""Writes each sentence from its picture and the scenes retrieved for it."""

import threading
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from storyreel_models.media.picture import Picture
from storyreel_models.runtime.engines import load_engine
from storyreel_models.runtime.towers import WRITER_PICTURES, WRITER_SIDE_PX
from storyreel_models.story import Progress, part_of
from storyreel_models.writers.language_model import Attempt, LanguageModel, Prompt
from storyreel_models.writers.moment import Line, Moment

EVIDENCE_SENTENCES = 3
DRAFTS = 3


def writer_pixels(picture: Picture) -> NDArray[np.uint8]:
    with Image.open(BytesIO(picture.jpeg)) as image:
        return np.array(image.resize((WRITER_SIDE_PX, WRITER_SIDE_PX), Image.Resampling.LANCZOS))


class EvidenceWriter:
    def __init__(self) -> None:
        self._see = load_engine(WRITER_PICTURES)
        self._model = LanguageModel()
        self._lock = threading.Lock()

    def write(self, moments: Sequence[Moment], progress: Progress) -> list[Line]:
        pictures = self._see([writer_pixels(moment.picture) for moment in moments], part_of(progress, 0, 0.5))
        evidence = [
            tuple(match.scene.seen for match in moment.evidence.candidates[:EVIDENCE_SENTENCES])
            for moment in moments
        ]
        prompts = [
            Prompt(
                f"Similar pictures: {' '.join(scenes)}\nDescribe this picture in one short sentence.", picture
            )
            for picture, scenes in zip(pictures, evidence, strict=True)
        ]
        with self._lock:
            drafts = self._model.draft(prompts, [[Attempt(":")]] * len(prompts), part_of(progress, 0.5, 1))
        lines: list[Line] = []
        for moment, written, scenes in zip(moments, drafts, evidence, strict=True):
            texts = [draft.text for draft in sorted(written, key=lambda draft: -sum(draft.log_chances))]
            texts += [match.scene.seen for match in moment.evidence.candidates]
            said = {line.text for line in lines}
            lines.append(Line(next((text for text in texts if text not in said), texts[0]), scenes))
        return lines
