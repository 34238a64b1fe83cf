"""Loads the writers by name."""

from collections.abc import Collection

from storyreel_models.bundle import Bundle
from storyreel_models.checking import Checker
from storyreel_models.story import Kind, WriterName
from storyreel_models.writers.evidence import EvidencePhotoWriter, EvidenceVideoWriter, Observer
from storyreel_models.writers.moment import Writer
from storyreel_models.writers.retrieve import RetrievePhotoWriter, RetrieveVideoWriter
from storyreel_models.writers.seq2seq import Seq2SeqWriter


def load_writers(
    bundle: Bundle, checker: Checker, names: Collection[WriterName]
) -> dict[tuple[Kind, WriterName], Writer]:
    writers: dict[tuple[Kind, WriterName], Writer] = {
        (Kind.VIDEO, WriterName.RETRIEVE): RetrieveVideoWriter(),
        (Kind.PHOTOS, WriterName.RETRIEVE): RetrievePhotoWriter(),
    }
    if WriterName.EVIDENCE in names:
        observer = Observer(bundle, checker)
        writers[Kind.VIDEO, WriterName.EVIDENCE] = EvidenceVideoWriter(observer)
        writers[Kind.PHOTOS, WriterName.EVIDENCE] = EvidencePhotoWriter(observer)
    if WriterName.SEQ2SEQ in names:
        writers[Kind.PHOTOS, WriterName.SEQ2SEQ] = Seq2SeqWriter(bundle)
    return writers
