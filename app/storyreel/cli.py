"""The `storyreel` command."""

import typer

from storyreel.commands import finding, importing, local, stories
from storyreel_models.runtime.cores import share_the_cores

app = typer.Typer(
    help="Turns a long video, or a few photos, into a short, true, written story.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

app.callback()(share_the_cores)

HERE = "On this machine"
app.command(rich_help_panel=HERE)(local.serve)
app.command(rich_help_panel=HERE)(local.worker)
app.command(rich_help_panel=HERE)(local.tell)
app.command(rich_help_panel=HERE)(local.fetch_models)

REMOTE = "With a server"
app.command("import", rich_help_panel=REMOTE)(importing.import_folder)
app.command("list", rich_help_panel=REMOTE)(finding.list_stories)
app.command(rich_help_panel=REMOTE)(finding.search)
app.command(rich_help_panel=REMOTE)(stories.show)
app.command(rich_help_panel=REMOTE)(stories.correct)
app.command(rich_help_panel=REMOTE)(stories.retell)
app.command(rich_help_panel=REMOTE)(stories.export)
app.command(rich_help_panel=REMOTE)(stories.delete)
