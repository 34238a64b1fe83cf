"""A weights folder: the corpus, its vectors and the trained networks, tied together by a manifest."""

import hashlib
import json
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from storyreel_models.errors import BundleError
from storyreel_models.retrieval.corpus import Corpus, read_corpus
from storyreel_models.runtime.hub import BACKBONE
from storyreel_models.vectors import Vectors

MANIFEST = "manifest.json"
CORPUS = "corpus"
VECTORS = "corpus/index.safetensors"
_CURE = "Build it again with `storyreel-train index`."


class Manifest(BaseModel):
    format: Literal[1] = 1
    backbone: str
    embedded_sha256: str
    """Of the texts that were embedded, in order: tells when the corpus has changed since."""


@dataclass(frozen=True)
class Bundle:
    folder: Path
    corpus: Corpus
    scene_vectors: Vectors
    """The backbone's vector for each of `corpus.scenes`."""
    title_vectors: Vectors
    """Likewise for each of `corpus.titled_stories`."""

    @classmethod
    def load(cls, folder: Path | None = None) -> "Bundle":
        """The bundle in `folder`, or the one that ships."""
        folder = folder or shipped_folder()
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
            vectors = load_file(folder / VECTORS)
        except (OSError, ValidationError, SafetensorError) as error:
            raise BundleError(f"{folder} is not a whole Storyreel bundle ({error}). {_CURE}") from error
        if manifest.backbone != BACKBONE.name:
            raise BundleError(f"{folder} was built for {manifest.backbone}, not {BACKBONE.name}. {_CURE}")
        corpus = read_corpus(folder / CORPUS)
        if manifest.embedded_sha256 != _embedded_sha256(corpus):
            raise BundleError(f"The corpus in {folder} has changed since it was indexed. {_CURE}")
        return cls(folder, corpus, vectors["scenes"].astype(np.float32), vectors["titles"].astype(np.float32))

    def save(self) -> None:
        """Writes the vectors and the manifest beside the corpus's files."""
        vectors = {"scenes": self.scene_vectors, "titles": self.title_vectors}
        save_file({name: rows.astype(np.float16) for name, rows in vectors.items()}, self.folder / VECTORS)
        manifest = Manifest(backbone=BACKBONE.name, embedded_sha256=_embedded_sha256(self.corpus))
        (self.folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")

    def fingerprint(self) -> str:
        """Changes with any file that can change a story."""
        digest = hashlib.sha256()
        for path in sorted(self.folder.rglob("*")):
            if path.suffix in {".json", ".safetensors", ".scenes"}:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:8]


def shipped_folder() -> Path:
    return Path(str(files("storyreel_weights")))


def _embedded_sha256(corpus: Corpus) -> str:
    texts = [scene.seen for scene in corpus.scenes], [story.title for story in corpus.titled_stories]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()
