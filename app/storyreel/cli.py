"""The `storyreel` command."""

import typer

from storyreel.commands import finding, importing, local, stories

app = typer.Typer(
    help="Turns a long video, or a few photos, into a short, true, written story.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for command in (local.serve, local.worker, local.tell, local.fetch_models):
    app.command(rich_help_panel="On this machine")(command)

for name, command in {
    "import": importing.import_folder,
    "list": finding.list_stories,
    "search": finding.search,
    "show": stories.show,
    "correct": stories.correct,
    "retell": stories.retell,
    "export": stories.export,
    "delete": stories.delete,
}.items():
    app.command(name, rich_help_panel="With a server")(command)
