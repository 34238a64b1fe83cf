"""The options that narrow a command down to some of the stories."""

import inspect
from collections.abc import Callable
from typing import Annotated

import typer

from storyreel.store.records import Status
from storyreel_models.story import Kind

PANEL = "Filters"


def _option(
    name: str, values: object, help: str | None = None, metavar: str | None = None
) -> inspect.Parameter:
    option = typer.Option(help=help, metavar=metavar, case_sensitive=False, rich_help_panel=PANEL)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[values, option]
    )


OPTIONS = (
    _option("event_type", str | None, "Such as birthday."),
    _option("activity", str | None, "Such as tennis."),
    _option("kind", Kind | None),
    _option("status", Status | None),
    _option("captured_after", str | None, "Filmed on or after.", "YYYY-MM-DD"),
    _option("captured_before", str | None, "Filmed before.", "YYYY-MM-DD"),
    _option("created_after", str | None, "Sent on or after.", "YYYY-MM-DD"),
    _option("created_before", str | None, "Sent before.", "YYYY-MM-DD"),
)


def taking_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Spells out a command's last parameter, `**filters`, in the signature that Typer reads."""
    *own, _ = inspect.signature(command).parameters.values()
    vars(command)["__signature__"] = inspect.Signature([*own, *OPTIONS])
    return command
