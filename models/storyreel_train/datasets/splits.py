"""One fixed split for data that comes without one, so that no stage measures on what another trained on."""

import hashlib
from enum import StrEnum


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


def split_of(name: str) -> Split:
    """70% train, 10% validation and 20% test, by the name of a photo, video or album without its suffix."""
    tenth = hashlib.sha256(name.encode()).digest()[0] * 10 // 256
    return Split.TEST if tenth < 2 else Split.VALIDATION if tenth < 3 else Split.TRAIN
