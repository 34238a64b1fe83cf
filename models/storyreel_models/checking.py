"""The truth check. A raw cosine favours detail, right or wrong, so a sentence is weighed by other clues too.

Most clues ask whether the picture's other near scenes agree: `tent` is safe when most of them say it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import logsumexp, softmax

from storyreel_models.bundle import Bundle
from storyreel_models.nets import interest
from storyreel_models.nets.checkpoint import load_network
from storyreel_models.nets.truth import NAME, TruthConfig, TruthNet
from storyreel_models.retrieval.corpus import NO_EVENT
from storyreel_models.retrieval.index import Rows
from storyreel_models.vectors import Vectors, unit
from storyreel_models.words import lemmas, words

NEIGHBOURS = 128
CLUES = 25
IS_DRAFT = -3
"""The clue that is 1 for a draft, and 0 for a scene."""
_SHARP, _SOFT = 100, 50
"""What cosines are multiplied by before a softmax. The backbone's own scale is near the first."""
_CONTEXT_SHARPNESS = 10
"""Many frames of the same place outweigh a frame's own vector, but an unrelated moment keeps to itself."""
_UNSUPPORTED = 1e-3
_COUNTED_SCENES = 20_000
_WORTH_OF_BEING_SPECIFIC, _WORTH_OF_NAMING_THE_ACTIVITY = 0.3, 0.1
"""Beside 1 for being true."""
_WORTH_OF_INTEREST, _USUAL_INTEREST = 0.3, 0.4
"""More would buy livelier sentences with false ones."""


@dataclass(frozen=True, slots=True)
class Sight:
    """What claims are checked against."""

    frames: Vectors
    story: Vectors
    """Every frame or photo of the story."""
    neighbours: Rows
    """The scenes nearest to `frames`."""
    activity: str | None = None
    """What the story as a whole is of."""


@dataclass(frozen=True, slots=True)
class Claims:
    texts: Sequence[str]
    vectors: Vectors
    log_chances: Sequence[Sequence[float]] | None = None
    """For sentences that the writer drafted: how sure it was of each token."""


@dataclass(frozen=True, slots=True)
class Verdicts:
    """Chances, one a claim."""

    true: Vectors
    specific: Vectors
    """True, and specific too."""


class Checker:
    def __init__(self, bundle: Bundle, net: TruthNet) -> None:
        self._scenes, self._vectors, self._net = bundle.corpus.scenes, bundle.scene_vectors, net
        self._interest = load_network(
            bundle.folder_with(interest.NAME), interest.NAME, interest.InterestConfig, interest.Interest
        )
        counted = self._scenes[:: max(len(self._scenes) // _COUNTED_SCENES, 1)]
        counts = Counter(word for scene in counted for word in lemmas(scene.seen))
        self._shares = {word: count / len(counted) for word, count in counts.items()}

    @classmethod
    def load(cls, bundle: Bundle) -> "Checker":
        return cls(bundle, load_network(bundle.folder, NAME, TruthConfig, TruthNet))

    def merits(self, sight: Sight, claims: Claims) -> Vectors:
        """How much each claim is worth saying."""
        verdicts, theme = self.check(sight, claims), lemmas(sight.activity or "")
        on_theme = np.array([bool(theme) and theme <= lemmas(text) for text in claims.texts])
        bonus = _WORTH_OF_BEING_SPECIFIC + _WORTH_OF_NAMING_THE_ACTIVITY * on_theme
        interests = self._interest(torch.from_numpy(claims.vectors)).numpy()
        if_true = 1 + _WORTH_OF_INTEREST * (interests - _USUAL_INTEREST)
        return np.asarray(if_true * verdicts.true + bonus * verdicts.specific, np.float32)

    def meanings(self, sentences: Vectors) -> Vectors:
        """Their vectors, less what all sentences share."""
        return unit(sentences - self._net.typical_sentence.numpy())

    def check(self, sight: Sight, claims: Claims) -> Verdicts:
        """The mean over the frames."""
        clues = torch.from_numpy(self.clues(sight, claims))
        true, specific_if_true = self._net(clues, torch.from_numpy(claims.vectors)).sigmoid().unbind(-1)
        return Verdicts(true.mean(0).numpy(), (true * specific_if_true).mean(0).numpy())

    def clues(self, sight: Sight, claims: Claims) -> Vectors:
        """(frames, claims, CLUES)"""
        typical_picture = self._net.typical_picture.numpy()
        typical_sentence = self._net.typical_sentence.numpy()
        frames, neighbours = sight.frames, sight.neighbours
        context = softmax(_CONTEXT_SHARPNESS * frames @ sight.story.T, axis=1) @ sight.story
        near = self._vectors[neighbours]
        fits = frames @ near.T
        votes = softmax(_SHARP * fits, axis=1)
        likeness = self.meanings(near) @ self.meanings(claims.vectors).T
        events = np.array([self._scenes[row].event_type for row in neighbours])
        claimed_events = events[likeness.argmax(axis=0)]
        columns = [
            frames @ claims.vectors.T,
            fits.max(axis=1, keepdims=True),
            logsumexp(_SHARP * fits, axis=1, keepdims=True),
            (frames @ typical_picture)[:, None],
            claims.vectors @ typical_picture,
            claims.vectors @ typical_sentence,
            votes @ likeness,
            (context - frames) @ claims.vectors.T,
            (softmax(_SHARP * context @ near.T, axis=1) - votes) @ likeness,
            (context * frames).sum(axis=1, keepdims=True),
            np.array([len(words(text)) for text in claims.texts]).clip(max=20),
            claimed_events == NO_EVENT,
            np.log(votes @ (events[:, None] == claimed_events) + _UNSUPPORTED),
            *self._word_clues(fits, neighbours, claims.texts),
            *_writer_clues(claims),
        ]
        return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)

    def _word_clues(self, fits: Vectors, neighbours: Rows, texts: Sequence[str]) -> list[Vectors]:
        """The least and the mean, over a claim's words, of how the near scenes and the corpus use them."""
        claimed = [lemmas(text) or frozenset({""}) for text in texts]
        columns = {word: n for n, word in enumerate(sorted(frozenset().union(*claimed)))}

        def table(bags: Sequence[frozenset[str]]) -> Vectors:
            holds = np.zeros((len(bags), len(columns)), np.float32)
            for row, bag in enumerate(bags):
                holds[row, [columns[word] for word in bag if word in columns]] = 1
            return holds

        in_near, in_claim = table([lemmas(self._scenes[row].seen) for row in neighbours]), table(claimed)
        sharp, soft = (
            np.log(softmax(scale * fits, axis=1) @ in_near + _UNSUPPORTED) for scale in (_SHARP, _SOFT)
        )
        usual = np.log([[self._shares.get(word, 0) + 1 / _COUNTED_SCENES for word in columns]])
        clues = [in_claim.sum(axis=1).clip(max=12)]
        for by_word in (sharp, soft, soft - usual, usual):
            clues.append(np.where(in_claim, by_word[:, None, :], np.inf).min(axis=2))
            clues.append(by_word @ in_claim.T / in_claim.sum(axis=1))
        return clues


def _writer_clues(claims: Claims) -> list[Vectors]:
    if claims.log_chances is None:
        return [np.zeros(1, np.float32)] * 3
    return [
        np.array([summary(chances) for chances in claims.log_chances], np.float32)
        for summary in (bool, sum, min)
    ]
