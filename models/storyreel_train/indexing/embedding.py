"""Vectors for sentences, embedding only those that a bundle does not already hold."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path

import numpy as np

from storyreel_models.backbone import DIMENSIONS
from storyreel_models.bundle import check_manifest, read_vectors, text_keys
from storyreel_models.errors import BundleError
from storyreel_models.vectors import Vectors

Embed = Callable[[Sequence[str]], Vectors]


def embed_missing(texts: Sequence[str], bundles: Sequence[Path], embed: Embed) -> Vectors:
    """`bundles` may be out of date: each vector is saved with a key of its text."""
    keys = text_keys(texts)
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    missing = np.ones(len(texts), bool)
    for folder in bundles:
        # Vectors that are lost, or another backbone's, are embedded anew.
        with suppress(BundleError):
            check_manifest(folder)
            held_keys, held = read_vectors(folder)
            row_of = {key: row for row, key in enumerate(held_keys.tolist())}
            for number, key in enumerate(keys.tolist()):
                if key in row_of:
                    vectors[number], missing[number] = held[row_of[key]], False
    vectors[missing] = embed(list(compress(texts, missing)))
    return vectors
