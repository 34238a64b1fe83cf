import socket

import pytest
from s3fs import S3FileSystem
from service_support import PATIENCE_S

from storyreel.decoders import IsolatedReader
from storyreel.errors import UnavailableError
from storyreel.store.media import MediaStore
from storyreel.store.places import RemoteStore, open_place


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    (tmp_path / "scratch").mkdir()
    is_s3 = request.param == "s3"
    url = f"s3://{request.getfixturevalue('s3').new_bucket()}/media/" if is_s3 else str(tmp_path / "média 1")
    return open_place(url, tmp_path / "scratch")


def put(place, folder, contents):
    with place.receiving(folder) as directory:
        for position, content in enumerate(contents):
            (directory / str(position)).write_bytes(content)
        place.keep(folder, directory)


def got(place, folder):
    with place.fetched(folder) as directory:
        return [path.read_bytes() for path in sorted(directory.glob("*"))]


def test_files_come_back_as_kept_until_their_own_folder_is_removed(place, tmp_path):
    put(place, "A", [b"one", b""])
    put(place, "AB", [b"other"])
    assert got(place, "A") == [b"one", b""]

    for _ in range(2):
        place.remove("A")

    assert (got(place, "A"), got(place, "AB")) == ([], [b"other"])
    assert list((tmp_path / "scratch").iterdir()) == []


def test_a_file_can_be_read_from_its_middle_and_a_missing_one_is_no_outage(place):
    put(place, "A", [b"one", b"0123456789"])
    with place.open("A", "1") as stream:
        stream.seek(4)
        assert stream.read(3) == b"456"
    with pytest.raises(FileNotFoundError):
        place.open("B", "0")


def test_a_store_that_does_not_answer_is_not_taken_for_an_empty_one(s3, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        filesystem = S3FileSystem(
            key="dummy",
            secret="dummy",
            endpoint_url=f"http://127.0.0.1:{closed.getsockname()[1]}",
            config_kwargs={"retries": {"max_attempts": 0}},
        )
        filesystem.retries = 1
        place = RemoteStore(filesystem, "bucket/media", tmp_path)
        for call in (
            lambda: put(place, "A", [b"one"]),
            lambda: got(place, "A"),
            lambda: place.open("A", "0"),
            lambda: place.remove("A"),
        ):
            with pytest.raises(UnavailableError):
                call()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
def test_photos_that_were_checked_are_not_decoded_again_on_their_way_back(place, store, photos):
    media, reader = MediaStore(store.engine, place, store.node_id, 0), IsolatedReader(PATIENCE_S)
    with media.new_upload() as upload:
        incoming = upload.create(0, "cat.jpg")
        incoming.write(memoryview(photos["cat"].read_bytes()))
        uploaded = [incoming.finish()]
        checked = reader.photos(upload.files(uploaded))
        media.keep(upload)

        with media.files(upload.folder, uploaded) as files:
            assert reader.photos(files) is checked
