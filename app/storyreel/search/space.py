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
_RIVALRY = 0.7


class SentenceSpace:
    """Owes nothing to the library, so every node scores a frame alike."""

    def __init__(self, sentences: Vectors) -> None:
        variances, axes = np.linalg.eigh(np.cov(sentences.T, dtype=np.float32))
        self._mean = sentences.mean(axis=0)
        self._whitening = (axes * (variances + variances.mean()) ** -_WHITENING) @ axes.T
        self._main_axes = axes[:, -CODED_DIMENSIONS:].copy()
        self._rivals = _SHARPNESS * self.reshaped(sentences[:: max(len(sentences) // _RIVALS, 1)])

    def reshaped(self, sentences: Vectors) -> Vectors:
        """Without what all sentences share. The dot product of one with a frame is their fit."""
        return unit((sentences - self._mean) @ self._whitening) * np.float32(_SPREAD)

    def shortened(self, vectors: Vectors) -> Vectors:
        """(..., CODED_DIMENSIONS), in which fits are nearly the same."""
        shortened: Vectors = vectors @ self._main_axes
        return shortened

    def handicaps(self, frames: Vectors) -> Vectors:
        """What to take from each frame's fit, or those that fit many sentences would win every search."""
        rivalry: Vectors = np.log(np.exp(frames @ self._rivals.T).mean(axis=1)) / _SHARPNESS
        return rivalry * np.float32(_RIVALRY)
