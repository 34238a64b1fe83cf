"""Sentences standing in for pictures, for the stories whose footage we do not have."""

from dataclasses import dataclass

import numpy as np

from storyreel_models.vectors import Vectors, unit

_RIDGE = 10.0
_FOLDS = 5


@dataclass(frozen=True, slots=True)
class StandIns:
    """A picture's vector as a linear function of its sentence's, plus all that a sentence leaves unsaid."""

    weights: Vectors
    """(dim + 1, dim): the last row is the offset from the sentences' side of the space to the pictures'."""
    spread: Vectors
    """(dim, dim): turns white noise into noise with the covariance of real pictures' errors."""

    @classmethod
    def fit(cls, sentences: Vectors, pictures: Vectors) -> "StandIns":
        """From real training pairs, row for row, with each picture once."""
        # Errors on the pairs that were fitted would make the stand-ins easier than real pictures.
        folds = np.arange(len(sentences)) % _FOLDS
        errors = np.concatenate(
            [
                pictures[held] - _apply(_regress(sentences[~held], pictures[~held]), sentences[held])
                for held in (folds == fold for fold in np.unique(folds))
            ]
        )
        variances, axes = np.linalg.eigh(errors.T @ errors / len(errors))
        return cls(_regress(sentences, pictures), (axes * np.sqrt(variances.clip(0))).T)

    def moved(self, sentences: Vectors) -> Vectors:
        """The mean of the pictures that each sentence could describe. Not of unit length."""
        return _apply(self.weights, sentences)

    def noise(self, count: int, generator: np.random.Generator) -> Vectors:
        return generator.standard_normal((count, len(self.spread)), dtype=np.float32) @ self.spread

    def pictures(self, sentences: Vectors, generator: np.random.Generator) -> Vectors:
        """A unit vector a sentence."""
        return unit(self.moved(sentences) + self.noise(len(sentences), generator))


def _regress(sentences: Vectors, pictures: Vectors) -> Vectors:
    """Ridge regression towards a multiple of the identity, so that subjects the pairs lack still show."""
    said, seen = sentences - sentences.mean(axis=0), pictures - pictures.mean(axis=0)
    identity = np.eye(said.shape[1], dtype=np.float32)
    scale = (said * seen).sum() / max((said * said).sum(), 1e-12)
    rest = np.linalg.solve(said.T @ said + _RIDGE * identity, said.T @ (seen - scale * said))
    linear = scale * identity + rest
    return np.vstack([linear, pictures.mean(axis=0) - sentences.mean(axis=0) @ linear]).astype(np.float32)


def _apply(weights: Vectors, sentences: Vectors) -> Vectors:
    moved: Vectors = sentences @ weights[:-1] + weights[-1]
    return moved
