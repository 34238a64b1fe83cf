import json
import os
import re
import socket
import subprocess
import sys

import pytest
from service_support import PATIENCE_S
from typer.testing import CliRunner

from benchmarks.server_process import STORYREEL
from storyreel.cli import app
from storyreel.errors import StartupError
from storyreel.server import bind, listen
from storyreel_models.storyteller import Storyteller


def run(*arguments, **settings):
    environment = os.environ | {f"STORYREEL_{name.upper()}": str(value) for name, value in settings.items()}
    return subprocess.run(
        [STORYREEL, *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE_S,
    )


@pytest.fixture
def run_loaded(storyteller, monkeypatch):
    """Runs a command in this process, on the models that are loaded already."""
    monkeypatch.setattr(Storyteller, "load", lambda *arguments: storyteller)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_tell_prints_nothing_but_json_and_stores_nothing(short_video, tmp_path):
    result = run("tell", short_video, "--writer", "retrieve", "--json", data_dir=tmp_path / "data")

    assert result.returncode == 0, result.stderr
    story = json.loads(result.stdout)
    assert (story["kind"], story["writer"], story["duration_s"]) == ("video", "retrieve", 2)
    assert story["text"] == " ".join(sentence["text"] for sentence in story["sentences"]) != ""
    assert not (tmp_path / "data").exists()


def test_tell_prints_a_video_with_times(run_loaded, short_video):
    _title, _, first = run_loaded("tell", short_video, "--writer", "retrieve").stdout.splitlines()
    assert re.fullmatch(r"0:00-0:02  [A-Z].+", first)


@pytest.mark.parametrize("names", [["cat"], ["rocket", "cat"]])
def test_tell_prints_photos_with_their_names(run_loaded, photos, names):
    lines = run_loaded("tell", *(photos[name] for name in names), "--writer", "retrieve").stdout.splitlines()
    assert [line.split()[0] for line in lines[2:]] == [f"{name}.jpg" for name in names]


def test_tell_names_a_bad_file_without_a_traceback(tmp_path):
    (tmp_path / "notes.txt").write_text("Buy candles.")
    result = run("tell", tmp_path / "notes.txt")
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(r"Error: .*notes\.txt.*\n", result.stderr)


def test_tell_refuses_a_sentence_count_for_photos(run_loaded, photos):
    result = run_loaded("tell", photos["cat"], "--sentences", 3)
    assert (result.exit_code, "one sentence each" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_upload_bytes", "lots"),
        ("writers", "retrieve,poet"),
        ("database_url", "no url"),
        ("database_url", "sqlite://"),
        ("media_url", "pigeon://loft"),
    ],
)
def test_serve_names_a_bad_setting(tmp_path, name, value):
    result = run("serve", "--port", 0, data_dir=tmp_path, **{name: value})
    assert result.returncode == 1
    assert re.fullmatch(rf"Error: .*STORYREEL_{name.upper()}.*\n", result.stderr)


def test_serve_says_when_its_port_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        result = run("serve", "--port", other.getsockname()[1], data_dir=tmp_path)
    assert (result.returncode, "--port" in result.stderr) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets two sockets bind one port this way")
def test_the_slower_of_two_servers_that_start_on_one_port_says_that_it_is_taken():
    with bind("127.0.0.1", 0) as faster, bind(*faster.getsockname()) as slower:
        listen(faster)
        with pytest.raises(StartupError, match="--port"):
            listen(slower)


def test_help_imports_no_heavy_library():
    heavy = {"av", "dbos", "fastapi", "httpx", "numpy", "sqlalchemy", "torch"}
    script = f"import sys, storyreel.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=PATIENCE_S) == "set()\n"
