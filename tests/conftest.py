import os
import sys
from functools import partial
from pathlib import Path

import av
import pytest
from PIL import Image

from storyreel_models.runtime.cores import share_the_cores

SECONDS_A_PHOTO = 4


def pytest_configure():
    """The models run as they do in the service. Nothing may have imported numpy or torch before this."""
    share_the_cores()


@pytest.fixture(autouse=True)
def same_scheduling():
    """Threads inherit it, and at real-time priority those that spin starve the rest for good."""
    policy = partial(os.sched_getscheduler, 0) if sys.platform == "linux" else lambda: None
    before = policy()
    yield
    assert policy() == before


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the research data is not beside this checkout, in ../shared")
    return folder


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Real photos that scikit-image ships, by name."""
    import skimage.data

    folder = tmp_path_factory.mktemp("photos")
    pixels = {
        "astronaut": skimage.data.astronaut(),
        "coffee": skimage.data.coffee(),
        "cat": skimage.data.chelsea(),
        "rocket": skimage.data.rocket(),
        "motorcycle": skimage.data.stereo_motorcycle()[0],
    }
    for name, array in pixels.items():
        Image.fromarray(array).save(folder / f"{name}.jpg", quality=92)
    return {name: folder / f"{name}.jpg" for name in pixels}


@pytest.fixture(scope="session")
def video(photos, tmp_path_factory):
    """The five photos one after another, with a keyframe a second."""
    path = tmp_path_factory.mktemp("video") / "slides.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=5, width=480, height=360, options={"g": "5"})
        for photo in photos.values():
            with Image.open(photo) as image:
                picture = image.resize((480, 360))
            for _ in range(5 * SECONDS_A_PHOTO):
                container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="session")
def storyteller():
    from storyreel_models.storyteller import Storyteller

    return Storyteller.load()
