"""An import as a terminal shows it: a bar and a line for each video, and then the sum."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from rich import progress
from rich.console import Console

from storyreel.importing.importer import Outcome, Result
from storyreel.plain_text import one_line


class Report:
    def __init__(self, root: Path, bar: progress.Progress) -> None:
        self._root = root
        self._bar = bar
        self._task = bar.add_task("Looking for videos", total=None)
        self._counts: Counter[Result] = Counter()
        self.failures: list[Outcome] = []

    def counted(self, videos: Iterable[Path]) -> list[Path]:
        if not (found := list(videos)):
            self.notice("This folder holds no video. Photos are not imported: add them on the web page.")
        self._bar.update(self._task, description="Importing", total=len(found) + len(self.failures))
        return found

    def add(self, outcome: Outcome) -> None:
        self._counts[outcome.result] += 1
        self._bar.advance(self._task)
        if outcome.result is Result.FAILED:
            self.failures.append(outcome)
            self.notice(f"Failed: {self._name(outcome)}")
        elif outcome.result is Result.DELETED:
            self.notice(f"Left out, since its story was deleted: {self._name(outcome)}")
        elif outcome.story and outcome.result is Result.IMPORTED:
            self.notice(f"{outcome.story.id} {self._name(outcome)}: {outcome.story.title}")
            for warning in outcome.story.warnings:
                self.notice(f"Warning: {warning}")

    def add_unreadable(self, error: OSError) -> None:
        self.add(Outcome.unreadable(Path(error.filename or self._root), error))

    def notice(self, text: str) -> None:
        self._bar.console.out(one_line(text), highlight=False)

    def print_sum(self) -> None:
        shown = [result for result in Result if self._counts[result] or result is not Result.DELETED]
        typer.echo(", ".join(f"{self._counts[result]} {result}" for result in shown) + ".")
        for failure in self.failures:
            typer.echo(f"  {self._name(failure)}: {one_line(failure.reason)}")
        if self._counts[Result.DELETED]:
            typer.echo("To tell the deleted ones again, add --include-deleted.")

    def _name(self, outcome: Outcome) -> str:
        return one_line(str(outcome.path.relative_to(self._root)))


@contextmanager
def reporting(root: Path) -> Iterator[Report]:
    """The sum goes to standard output, however the import ends, and all else to standard error."""
    bar = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=3600,  # One video can take minutes.
    )
    report = Report(root, bar)
    try:
        with bar:
            yield report
    except BaseException:
        report.print_sum()
        typer.echo("Stopped before the end. Run the same command again to carry on.")
        raise
    report.print_sum()
