"""How a query is compared with a frame, in the light of the sentences that ship with the models."""

import numpy as np

from storyreel_models.vectors import Vectors, unit

CODED_DIMENSIONS = 256
"""Sentences differ so little in the other directions that a shortlist can do without them."""

_WHITENING = 0.15
"""The power by which the directions in which all sentences differ give way to the telling ones."""
_SPREAD = 0.78
"""Gives the fits of reshaped sentences the spread of plain cosines."""
_RIVALS = 2048
_SHARPNESS = 60


class SentenceSpace:
    """Owes nothing to the library, so every node scores a frame alike."""

    def __init__(self, sentences: Vectors) -> None:
        variances, axes = np.linalg.eigh(np.cov(sentences.T, dtype=np.float32))
        self._mean = sentences.mean(axis=0)
        self._whitening = (axes * (variances + variances.mean()) ** -_WHITENING) @ axes.T
        self._main_axes = axes[:, -CODED_DIMENSIONS:].copy()
        self.sentences = self.reshaped(sentences)
        self._rivals = self.sentences[:: max(len(sentences) // _RIVALS, 1)].copy()

    def reshaped(self, sentences: Vectors) -> Vectors:
        """Without what all sentences share. The dot product of one with a frame is their fit."""
        return unit((sentences - self._mean) @ self._whitening) * np.float32(_SPREAD)

    def shortened(self, vectors: Vectors) -> Vectors:
        """(..., CODED_DIMENSIONS), in which fits are nearly the same."""
        shortened: Vectors = vectors @ self._main_axes
        return shortened

    def likeness(self, sentence: Vectors) -> Vectors:
        """Its cosine with each of `sentences`, once reshaped."""
        return self.sentences @ self.reshaped(sentence) / np.float32(_SPREAD**2)

    def rivalry(self, frames: Vectors) -> Vectors:
        """How well the corpus's best sentences fit each frame: a soft maximum."""
        rivalry: Vectors = np.log(np.exp(_SHARPNESS * frames @ self._rivals.T).mean(axis=1)) / _SHARPNESS
        return rivalry


def odds(frames: Vectors, reshaped: Vectors, rivalry: Vectors) -> Vectors:
    """(frames, sentences): how many times as likely a sentence is of a frame as the corpus's average one."""
    times: Vectors = np.exp(_SHARPNESS * (frames @ reshaped.T - rivalry[:, None]))
    return times
