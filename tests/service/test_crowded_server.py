import threading
from concurrent.futures import ThreadPoolExecutor

from service_support import eventually, listed, media_files, post_photos, post_video

from storyreel.api.context import MAX_CHECKS_AT_ONCE
from storyreel_models.errors import UnreadableMediaError
from storyreel_models.story import Kind

MORE_THAN_THE_SHARED_THREADS = 45


def test_uploads_that_wait_to_be_checked_hold_up_no_other_request(client, photos, data_dir, monkeypatch):
    checks, go_on = [], threading.Event()

    def check_files(reader, kind, files):
        if kind is Kind.VIDEO:
            checks.append(files)
            go_on.wait()
        raise UnreadableMediaError("It is checked.")

    monkeypatch.setattr("storyreel.library.check_files", check_files)
    crowd = range(MORE_THAN_THE_SHARED_THREADS)
    with ThreadPoolExecutor(len(crowd)) as pool:
        try:
            uploads = [pool.submit(post_video, client, photos["cat"]) for _ in crowd]
            eventually(lambda: len(media_files(data_dir)) == len(crowd) and len(checks) >= MAX_CHECKS_AT_ONCE)

            assert listed(client) == []
            assert post_photos(client, [photos["cat"]]).json()["detail"] == "It is checked."
            assert len(checks) == MAX_CHECKS_AT_ONCE
        finally:
            go_on.set()
    assert {upload.result().json()["detail"] for upload in uploads} == {"It is checked."}
