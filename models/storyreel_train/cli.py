"""The `storyreel-train` command."""

from typing import Any

import typer
from typer.core import TyperGroup

from storyreel_models.errors import StoryreelError
from storyreel_models.runtime.cores import keep_to_the_cpu_quota
from storyreel_train.commands.evaluate import evaluate
from storyreel_train.commands.fit import fit
from storyreel_train.commands.index import index
from storyreel_train.commands.messages import print_error
from storyreel_train.commands.photos import evaluate_photos, evaluate_vist, evaluate_writers, fit_photos
from storyreel_train.commands.score import score
from storyreel_train.commands.truth import calibrate, fit_checker, fit_events, fit_interest, fit_writer


class _PlainErrors(TyperGroup):
    def invoke(self, ctx: Any) -> object:  # noqa: ANN401 - Typer keeps the type private
        try:
            return super().invoke(ctx)
        except StoryreelError as error:
            print_error(str(error))
            raise typer.Exit(1) from error
        except ModuleNotFoundError as error:
            print_error(f"{error}. Install the trainer with `pip install '.[train]'`.")
            raise typer.Exit(1) from error


app = typer.Typer(
    cls=_PlainErrors, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


@app.callback()
def main() -> None:
    """Storyreel's offline trainer: index sentences, fit the networks, and measure them."""
    keep_to_the_cpu_quota()


app.command()(index)
app.command()(fit)
app.command()(evaluate)
app.command()(score)
app.command()(fit_photos)
app.command()(evaluate_photos)
app.command()(evaluate_vist)
app.command()(evaluate_writers)
app.command()(fit_writer)
app.command()(fit_checker)
app.command()(fit_interest)
app.command()(fit_events)
app.command()(calibrate)
