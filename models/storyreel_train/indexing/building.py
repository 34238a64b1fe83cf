"""Builds a bundle from sentences, or brings one's index up to date."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from storyreel_models.bundle import CORPUS, MANIFEST, VECTORS, Bundle, check_manifest, embedded_texts
from storyreel_models.errors import BadDataError, BundleError
from storyreel_models.retrieval.corpus import SUFFIX, Corpus, read_corpus, scenes_files, write_corpus
from storyreel_train.indexing.embedding import Embed, embed_missing
from storyreel_train.indexing.merging import label_events, merge
from storyreel_train.indexing.sources import SOURCE_SUFFIXES, read_sources
from storyreel_train.indexing.staging import RECEIPT, check_replaceable, staged

_PACKAGE_ONLY = ("calibration", "__init__.py", "__pycache__")


def reindex(folder: Path, embed: Embed) -> Bundle:
    """Changes nothing in the folder but its vectors and manifest."""
    check_manifest(folder)
    for path in sorted((folder / CORPUS).glob("[!.]*")):
        if path.suffix != SUFFIX and path.suffix.lower() in SOURCE_SUFFIXES:
            raise BadDataError(
                f"{path} would be left out: a corpus is its {SUFFIX} files. "
                "Rename it, or move it out and give it as a source."
            )
    return _index(folder, partial(embed_missing, bundles=[folder], embed=embed))


def build(
    sources: Sequence[Path], out: Path, base: Path, embed: Embed, *, only: bool = False
) -> tuple[Bundle, int]:
    """A bundle of `sources` with the networks of `base` and, unless `only`, its scenes.

    Also gives how many sentences were left out as repeats.
    """
    out, base = out.resolve(), base.resolve()
    check_manifest(base)
    if base in out.parents:
        raise BundleError(f"{out} lies inside the bundle {base}. Build somewhere else.")
    check_replaceable(out)
    for source in sources:
        if source.resolve().is_relative_to(out):
            raise BundleError(f"{source} lies in {out}, which would be replaced. Build somewhere else.")
    embed_new = partial(embed_missing, bundles=[base, out], embed=embed)
    known = _corpus(base)
    theirs = label_events(read_sources(sources, skip=out), known, embed_new)
    ours = Corpus((), {}) if only else known
    corpus = merge(ours, theirs)
    # The slow part comes before any folder is made, so that a kill leaves nothing behind.
    texts = embedded_texts(corpus)
    vectors = dict(zip(texts, embed_new(texts), strict=True))
    with staged(out) as folder:
        _copy_all_but_corpus(base, folder)
        write_corpus(corpus, folder / CORPUS)
        bundle = _index(folder, lambda texts: np.stack([vectors[text] for text in texts]))
    return replace(bundle, folder=out), len(ours.scenes) + len(theirs.scenes) - len(corpus.scenes)


def _corpus(folder: Path) -> Corpus:
    corpus = read_corpus(folder / CORPUS)
    if not corpus.scenes:
        raise BadDataError(f"{folder / CORPUS} holds no scenes.")
    return corpus


def _index(folder: Path, embed: Embed) -> Bundle:
    corpus = _corpus(folder)
    bundle = Bundle(folder, corpus, *np.split(embed(embedded_texts(corpus)), [len(corpus.scenes)]))
    bundle.save()
    return bundle


def _copy_all_but_corpus(base: Path, folder: Path) -> None:
    left = {base / name for name in (MANIFEST, VECTORS, RECEIPT, *_PACKAGE_ONLY)}
    left.update(scenes_files(base / CORPUS))

    def ignored(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name.startswith(".") or Path(parent, name) in left]

    shutil.copytree(base, folder, ignore=ignored, copy_function=shutil.copyfile, dirs_exist_ok=True)
