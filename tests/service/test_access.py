import re
import stat
import time

import pytest
from service_support import half_sent_upload, media_files, post_photos, post_video, problem

from storyreel.api.body_limit import MAX_JSON_BYTES
from storyreel.api.sessions import LIFETIME_S, PROOF_HEADER
from storyreel.api_key import required_key
from storyreel.settings import Settings


@pytest.fixture(scope="module")
def locked(serving):
    with serving(api_key="open-sesame") as client:
        yield client


def sign_in(client, key="open-sesame"):
    """The headers of a session, which the client itself does not keep."""
    response = client.post("/v1/session", json={"key": key}).raise_for_status()
    client.cookies.clear()
    cookie = response.headers["set-cookie"].partition(";")[0]
    return {"cookie": cookie, PROOF_HEADER: response.headers[PROOF_HEADER]}


def test_the_key_guards_every_call_but_health_docs_and_the_page(client, locked, photos):
    story = post_photos(client, [photos["cat"]]).json()
    paths = locked.get("/openapi.json").json()["paths"]
    guarded = paths.keys() - {"/healthz", "/readyz", "/v1/session"}
    calls = [(method, path) for path in guarded for method in paths[path]]
    assert len(calls) >= 8

    for method, path in calls:
        response = locked.request(method, re.sub(r"{\w+}", "0", path.replace("{story_id}", story["id"])))
        problem(response, 401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"
        assert paths[path][method]["security"]
    for path in ("/healthz", "/readyz", "/docs", "/", "/assets/scripts/main.js"):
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


@pytest.mark.parametrize(("origin", "is_secure"), [("http://nas:8000", False), ("https://nas.example", True)])
def test_the_key_is_traded_for_a_cookie_that_scripts_and_other_sites_never_see(locked, origin, is_secure):
    response = locked.post("/v1/session", json={"key": " open-sesame\n"}, headers={"origin": origin})
    locked.cookies.clear()

    attributes = set(response.headers["set-cookie"].lower().split("; "))
    assert response.status_code == 204
    assert {"httponly", "samesite=strict"} <= attributes
    assert ("secure" in attributes) is is_secure
    assert "open-sesame" not in str(response.headers)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'{"key": "open"}', 401),
        (b'{"key": "\\ud800"}', 422),
        (b"key=open-sesame", 422),
        pytest.param(b'{"key": "open-sesame"%s}' % (b" " * MAX_JSON_BYTES), 413, id="too long"),
    ],
)
def test_nothing_else_is_traded_for_a_cookie(locked, body, status):
    response = locked.post("/v1/session", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, response.headers.get("set-cookie")) == (status, None)


def test_a_session_holds_on_every_node_with_that_key_and_on_no_other(locked, serving):
    session = sign_in(locked)
    with serving(api_key="open-sesame") as twin, serving(api_key="another") as stranger:
        assert twin.get("/v1/stories", headers=session).status_code == 200

        name = sign_in(stranger, "another")["cookie"].partition("=")[0]
        renamed = session | {"cookie": f"{name}={session['cookie'].partition('=')[2]}"}
        problem(stranger.get("/v1/stories", headers=renamed), 401, "unauthorized")


def test_a_session_ends(locked, monkeypatch):
    with monkeypatch.context() as patch:
        long_ago = int(time.time()) - LIFETIME_S - 1
        patch.setattr("itsdangerous.TimestampSigner.get_timestamp", lambda signer: long_ago)
        session = sign_in(locked)
    problem(locked.get("/v1/stories", headers=session), 401, "unauthorized")


def test_the_cookie_alone_which_other_ports_also_get_finds_and_changes_nothing(client, locked, photos):
    url = f"/v1/stories/{post_photos(client, [photos['cat']]).json()['id']}"
    session = sign_in(locked)
    cookie = {"cookie": session["cookie"]}
    forged = cookie | {PROOF_HEADER: session["cookie"].partition("=")[2]}
    finding = [("GET", path) for path in ("/v1/stories", "/v1/search?q=cat", "/v1/export")]

    for headers in (cookie, forged, {PROOF_HEADER: session[PROOF_HEADER]}):
        for method, path in [*finding, ("DELETE", url), ("POST", f"{url}/retell")]:
            problem(locked.request(method, path, headers=headers), 401, "unauthorized")
    thumbnail = f"{url}/thumbnails/0"
    assert locked.get(thumbnail, headers=cookie).status_code == 200
    problem(locked.get(thumbnail, headers={"cookie": f"{session['cookie']}x"}), 401, "unauthorized")
    problem(locked.get(thumbnail, headers=cookie | {"sec-fetch-site": "same-site"}), 403, "foreign_request")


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
