import stat

import pytest
from service_support import half_sent_upload, media_files, post_photos, post_video, problem

from storyreel.api_key import required_key
from storyreel.settings import Settings


@pytest.fixture(scope="module")
def locked(serving):
    with serving(api_key="open-sesame") as client:
        yield client


def test_the_key_guards_every_call_but_health_and_docs(client, locked, photos):
    story = post_photos(client, [photos["cat"]]).json()
    paths = locked.get("/openapi.json").json()["paths"]
    calls = [(method, path) for path in paths for method in paths[path] if not path.endswith("z")]
    assert len(calls) >= 8

    for method, path in calls:
        response = locked.request(method, path.format(story_id=story["id"], position=0))
        problem(response, 401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"
        assert paths[path][method]["security"]
    for path in ("/healthz", "/readyz", "/docs"):
        assert locked.get(path).status_code == 200


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        (b"Bearer open-sesame", 200),
        (b"bearer open-sesame", 200),
        (b"Bearer open", 401),
        (b"Bearer \xe9", 401),
    ],
)
def test_only_the_right_key_is_accepted_under_any_host_name(locked, authorization, status):
    headers = {"authorization": authorization, "host": "stories.example"}
    assert locked.get("/v1/stories", headers=headers).status_code == status


def test_the_key_is_checked_before_the_body_is_read(locked):
    with half_sent_upload(locked) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 401")


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"host": "127.0.0.1.other.example:8000"},
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"host": "localhost:8000", "origin": "http://localhost:3000"},
        {"sec-fetch-site": "cross-site"},
        {"x-forwarded-for": "192.0.2.1"},
    ],
)
def test_without_a_key_other_websites_can_neither_read_nor_post(client, headers):
    problem(client.get("/v1/stories", headers=headers), 403, "foreign_request")
    problem(client.post("/v1/stories/video", headers=headers, files={"file": b"x"}), 403, "foreign_request")


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_without_a_key_the_servers_own_pages_are_served(client, host):
    headers = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
    assert client.get("/v1/stories", headers=headers).status_code == 200


@pytest.mark.parametrize("unset", [None, " "])
def test_beyond_loopback_a_key_is_made_kept_private_and_printed_once(tmp_path, capsys, unset):
    settings = Settings(data_dir=tmp_path, api_key=unset)
    assert required_key(settings, "127.0.0.1") is required_key(settings, "::1") is None

    key = required_key(settings, "0.0.0.0")
    assert key in capsys.readouterr().out
    assert required_key(settings, "::") == key
    assert key not in capsys.readouterr().out
    assert stat.S_IMODE((tmp_path / "api-key").stat().st_mode) == 0o600


def test_a_key_that_is_set_is_required_on_loopback_too(tmp_path):
    assert required_key(Settings(data_dir=tmp_path, api_key="mine"), "127.0.0.1") == "mine"


def test_a_files_name_is_never_a_path(client, short_video, data_dir):
    story = post_video(client, short_video, name="../../fête\u202e.mp4").json()

    assert story["files"][0]["name"] == "fête .mp4"
    assert [file.name for file in media_files(data_dir)] == ["0"]


def test_other_users_of_the_machine_cannot_read_the_data(client, data_dir):
    for path in (data_dir, data_dir / "media", *data_dir.glob("storyreel.db*")):
        assert path.stat().st_mode & 0o077 == 0
