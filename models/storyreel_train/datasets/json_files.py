"""JSON files, checked against the layout that they should have."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from storyreel_models.errors import BadDataError
from storyreel_models.text_files import read_text

Layout = TypeVar("Layout")


def read_json(path: Path, layout: type[Layout], expected: str) -> Layout:
    """`expected` finishes the sentence "The file is not ..."."""
    try:
        return TypeAdapter(layout).validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = f" at {'/'.join(map(str, first['loc']))}" if first["loc"] else ""
        raise BadDataError(f"{path} is not {expected}. {first['msg']}{place}.") from error
