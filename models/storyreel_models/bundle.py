"""A weights folder: the corpus, its vectors and the trained networks, tied together by a manifest."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from storyreel_models.errors import BundleError
from storyreel_models.matching import Matcher
from storyreel_models.nets.checkpoint import has_network
from storyreel_models.retrieval.corpus import Corpus, read_corpus
from storyreel_models.retrieval.index import VectorIndex
from storyreel_models.runtime.hub import BACKBONE
from storyreel_models.vectors import Vectors

MANIFEST = "manifest.json"
CORPUS = "corpus"
VECTORS = "corpus/index.safetensors"


class Manifest(BaseModel):
    format: Literal[1] = 1
    backbone: str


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
        check_manifest(folder)
        keys, vectors = read_vectors(folder)
        corpus = read_corpus(folder / CORPUS)
        if not np.array_equal(keys, text_keys(embedded_texts(corpus))):
            raise BundleError(f"The corpus in {folder} has changed since it was indexed. {_cure(folder)}")
        return cls(folder, corpus, *np.split(vectors, [len(corpus.scenes)]))

    def folder_with(self, network: str) -> Path:
        """A bundle from version 0.1 lacks the later networks, and works with those that ship."""
        return self.folder if has_network(self.folder, network) else shipped_folder()

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher.load(self.folder)

    @property
    def searched_vectors(self) -> Vectors:
        """What pictures are matched against, for each of `corpus.scenes`."""
        return self.matcher.sentences(self.scene_vectors)

    def scene_index(self) -> VectorIndex:
        """Over `searched_vectors`. A large one is read as `save` built it."""
        try:
            return VectorIndex.restore(self.searched_vectors, _arrays(self.folder, {"codes", "probes"}))
        except BundleError as error:
            raise BundleError(f"{error} {_cure(self.folder)}") from error

    def save(self) -> None:
        """Writes the vectors, their index and the manifest beside the corpus's files and the networks."""
        arrays: dict[str, NDArray[Any]] = {
            "keys": text_keys(embedded_texts(self.corpus)),
            "vectors": np.concatenate([self.scene_vectors, self.title_vectors], dtype=np.float16),
            **VectorIndex.build(self.searched_vectors).arrays(),
        }
        with _replacing(self.folder / VECTORS) as path:
            path.write_bytes(save(arrays))
        with _replacing(self.folder / MANIFEST) as path:
            path.write_bytes(Manifest(backbone=BACKBONE.name).model_dump_json(indent=2).encode() + b"\n")

    def fingerprint(self) -> str:
        """Changes with any file of the folder that can change a story."""
        digest = hashlib.sha256()
        for path in sorted(self.folder.rglob("*")):
            if path.suffix in {".json", ".safetensors", ".scenes"}:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:8]


def shipped_folder() -> Path:
    return Path(str(files("storyreel_weights")))


def check_manifest(folder: Path) -> None:
    cure = "Build one in a new folder with `storyreel-train index`."
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (OSError, ValidationError) as error:
        raise BundleError(f"{folder} is not a Storyreel bundle ({error}). {cure}") from error
    if manifest.backbone != BACKBONE.name:
        raise BundleError(f"{folder} is a bundle for {manifest.backbone}, not {BACKBONE.name}. {cure}")


def embedded_texts(corpus: Corpus) -> list[str]:
    return [scene.seen for scene in corpus.scenes] + [story.title for story in corpus.titled_stories]


def text_keys(texts: Iterable[str]) -> NDArray[np.uint64]:
    """Saved beside the vectors, these tell when the corpus has changed, and which vectors still hold."""
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u8")


def read_vectors(folder: Path) -> tuple[NDArray[np.uint64], Vectors]:
    """The `text_keys` of what was last indexed there, and a vector for each."""
    try:
        arrays = _arrays(folder, {"keys", "vectors"})
        return arrays["keys"], arrays["vectors"].astype(np.float32)
    except (OSError, SafetensorError, KeyError) as error:
        raise BundleError(f"{folder / VECTORS} is missing or damaged ({error}). {_cure(folder)}") from error


def _arrays(folder: Path, names: Collection[str]) -> dict[str, NDArray[Any]]:
    with safe_open(folder / VECTORS, "numpy") as file:
        held = file.keys()
        return {name: file.get_tensor(name) for name in held if name in names}


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A kill while the new file is being written leaves the old one whole."""
    with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        yield (partial := Path(folder) / "partial")
        partial.replace(path)


def _cure(folder: Path) -> str:
    return f"Index it again with `storyreel-train index --out {folder}`."
