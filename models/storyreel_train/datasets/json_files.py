"""JSON files, checked against the layout that they should have."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from storyreel_models.errors import BadDataError
from storyreel_models.text_files import bad_line, read_lines, read_text

Layout = TypeVar("Layout")
Record = TypeVar("Record", bound=BaseModel)


def read_json(path: Path, layout: type[Layout], expected: str) -> Layout:
    """`expected` finishes the sentence "The file is not ..."."""
    try:
        return TypeAdapter(layout).validate_json(read_text(path))
    except ValidationError as error:
        raise BadDataError(f"{path} is not {expected}. {_first_problem(error)}") from error


def read_json_lines(path: Path, layout: type[Record]) -> list[Record]:
    records = []
    for number, line in read_lines(path):
        try:
            records.append(layout.model_validate_json(line))
        except ValidationError as error:
            cure = f"write a JSON object with {', '.join(layout.model_fields)}."
            raise bad_line(path, number, f"{cure} {_first_problem(error)}") from error
    return records


def _first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    place = f" at {'/'.join(map(str, first['loc']))}" if first["loc"] else ""
    return f"{first['msg']}{place}."
