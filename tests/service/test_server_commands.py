import json
import re
import socket

import pytest
from service_support import listed, post_photos, post_video
from typer.testing import CliRunner

from storyreel.cli import app

on_sqlite = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


def run(url, *arguments, **options):
    return CliRunner(env={"STORYREEL_URL": str(url)}).invoke(
        app, arguments, catch_exceptions=False, **options
    )


@on_sqlite
def test_a_story_is_found_corrected_retold_exported_and_deleted(client, video, photos):
    url = client.base_url
    post_photos(client, [photos["rocket"], photos["coffee"]])
    post_video(client, video, sentences=5)

    story_id, time, *_ = run(url, "search", "a", "tabby", "cat", "--kind", "video").stdout.split()
    assert "0:08" <= time < "0:12"
    changes = ("--title", "Slides", "--event-type", "Pet care", "--sentence", "2=Our cat, 1+1=2.")
    assert run(url, "correct", story_id, *changes).stdout == (shown := run(url, "show", story_id).stdout)
    assert re.match(r"(?s)Slides \(pet_care\)\n\n 0  0:00-.*\n 2  \S+  Our cat, 1\+1=2\.\n", shown)

    row = run(url, "list", "cat", "--event-type", "pet_care").stdout
    assert row.split() == [story_id, "-", "0:20", "pet_care", "Slides", "(slides.mp4)"]
    assert "(rocket.jpg and 1 more)" in run(url, "list").stdout
    retold = json.loads(run(url, "retell", story_id, "--sentences", "2", "--json").stdout)
    assert json.loads(run(url, "list", "--limit", "1", "--json").stdout) == [retold]
    assert json.loads(run(url, "list", "--json").stdout) == client.get("/v1/stories").json()["items"]
    assert "Our cat, 1+1=2." in run(url, "export", story_id, "--format", "vtt").stdout
    assert run(url, "export").stdout == client.get("/v1/export").text

    assert (run(url, "delete", story_id, input="n\n").exit_code, len(listed(client))) == (1, 2)
    assert (run(url, "delete", story_id, "--yes").exit_code, len(listed(client))) == (0, 1)
    assert run(url, "search", "cat", "--kind", "video", "--json").stdout == "[]\n"


@on_sqlite
def test_a_failed_story_is_shown_with_its_reason(client, black_video):
    reason = post_video(client, black_video).json()["detail"]
    assert reason in run(client.base_url, "list", "--status", "failed").stdout
    assert reason in run(client.base_url, "show", *listed(client)).stdout


@on_sqlite
def test_a_story_whose_retelling_failed_is_not_called_failed(client, short_video, stage):
    story = post_video(client, short_video).json()
    stage.fault = RuntimeError("out of luck")
    assert run(client.base_url, "retell", story["id"], "--sentences", "1").exit_code == 1

    shown = run(client.base_url, "show", story["id"]).stdout
    assert (story["sentences"][0]["text"] in shown, "cat.mp4 could not be told again: " in shown) == (
        True,
        True,
    )


@on_sqlite
def test_a_storys_text_cannot_steer_the_terminal(client, short_video, engine):
    story_id = post_video(client, short_video).json()["id"]
    text = "[red]cat[/] :cat: \x1b]0;x\x07 \x9b2J \u202e\r\n"
    with engine.begin() as connection:  # The API refuses such a correction, but a writer might write it.
        connection.exec_driver_sql("UPDATE stories SET title = ?", (text,))
        connection.exec_driver_sql("UPDATE sentences SET text = ?", (text,))

    for command in (["list"], ["search", "a cat"], ["show", story_id]):
        for output in (run(client.base_url, *command, *more, color=True).stdout for more in ([], ["--json"])):
            assert "[red]cat[/] :cat:" in output
            assert output.replace("\n", "").isprintable()


@on_sqlite
def test_a_missing_key_is_explained(serving):
    with serving(api_key="sesame") as server:
        result = run(server.base_url, "list")
    assert (result.exit_code, "Set STORYREEL_API_KEY" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("command", "exit_code"), [("list", 1), ("search cat", 1), ("export", 1), ("import .", 3)]
)
def test_a_server_that_is_down_is_named_in_one_line(command, exit_code):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = run(f"http://me:secret@{address}", *command.split())
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert re.fullmatch(rf"Error: No answer from http://{address} .*storyreel serve.*\n", result.stderr)


@pytest.mark.parametrize(
    "command", ["correct ID", "correct ID --sentence two", "export ID", "export --format md"]
)
def test_a_command_that_lacks_something_asks_no_server(command):
    assert run("ftp://", *command.split()).exit_code == 2
