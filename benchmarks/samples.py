"""Small uploads that all differ, cut from the photos that scikit-image ships."""

import random
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from io import BytesIO

import av
import httpx
from PIL import Image

from storyreel_models.story import Kind

SIZE = (320, 240)


@dataclass(frozen=True, slots=True)
class Sample:
    kind: Kind
    contents: tuple[bytes, ...]

    def post(self, client: httpx.Client, wait_s: int) -> httpx.Response:
        field = "file" if self.kind is Kind.VIDEO else "files"
        parts = [(field, (f"sample {number}", content)) for number, content in enumerate(self.contents)]
        options = {"writer": "retrieve", "wait": str(wait_s)}
        return client.post(f"/v1/stories/{self.kind}", params=options, files=parts)


def sample(kind: Kind, pictures: int, chance: random.Random) -> Sample:
    """That many photos, or a video that shows each for a second."""
    crops = [_crop(chance) for _ in range(pictures)]
    return Sample(kind, (_video(crops),) if kind is Kind.VIDEO else tuple(map(_jpeg, crops)))


def _crop(chance: random.Random) -> Image.Image:
    photo = _photo(chance.choice(["astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg"]))
    left, top = (chance.randrange(whole - part) for whole, part in zip(photo.size, SIZE, strict=True))
    return photo.crop((left, top, left + SIZE[0], top + SIZE[1]))


@cache
def _photo(name: str) -> Image.Image:
    return Image.open(BytesIO(files("skimage.data").joinpath(name).read_bytes())).convert("RGB")


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(content := BytesIO(), "JPEG")
    return content.getvalue()


def _video(pictures: list[Image.Image]) -> bytes:
    with av.open(content := BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=1, options={"preset": "ultrafast"})
        stream.width, stream.height = SIZE
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))  # type: ignore[no-untyped-call]
        container.mux(stream.encode())
    return content.getvalue()
