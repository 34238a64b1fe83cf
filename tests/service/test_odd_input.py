"""Seeded passes of odd requests and damaged files: no 500, and no request left hanging."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from media_support import damaged, numbered, smooth, write_video
from service_support import PATIENCE_S, post_photos, post_video

COPIES = 4
VIDEOS = {"a.mp4": "libx264", "a.ts": "libx264", "a.webm": "libvpx-vp9", "a.avi": "mpeg4"}


def test_schemathesis_finds_no_fault(client, serving, photos, tmp_path):
    post_photos(client, [photos["cat"]]).raise_for_status()
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        "--seed=0",
        "--max-examples=15",
        f"--request-timeout={PATIENCE_S}",
        "--suppress-health-check=all",
        # No schema can say which bytes are a video, or which words are event types.
        "--exclude-checks=positive_data_acceptance",
    ]
    # It sends sets of real pictures, over which the other writers would take minutes.
    with serving(writers={"retrieve"}) as quick:
        schema = f"{quick.base_url}/openapi.json"
        result = subprocess.run(
            [*command, schema], cwd=tmp_path, capture_output=True, text=True, timeout=2 * PATIENCE_S
        )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("kind", ["video", "photos"])
def test_damaged_files_give_a_story_or_a_refusal_that_names_them(client, tmp_path, kind):
    if kind == "video":
        muxer = {"movflags": "faststart"}
        paths = [write_video(tmp_path / name, numbered(50), VIDEOS[name], muxer=muxer) for name in VIDEOS]
    else:
        paths = [tmp_path / name for name in ("a.jpg", "a.png", "a.webp", "a.tiff", "a.heic")]
        for path in paths:
            smooth().save(path)
    statuses = Counter()
    for number, path in enumerate(paths):
        content = path.read_bytes()
        for seed in range(number * COPIES, (number + 1) * COPIES):
            path.write_bytes(damaged(content, seed))
            response = post_video(client, path) if kind == "video" else post_photos(client, [path])
            statuses[response.status_code] += 1
            assert response.is_success or path.name in response.json()["detail"], response.text
    assert statuses.keys() == {201, 422}
