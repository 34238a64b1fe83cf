"""The systems that are compared. The rivals run on transformers, as their makers show."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO

from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from benchmarks.quality.inputs import Input
from storyreel_models.media.photos import read_photo
from storyreel_models.media.video import Video
from storyreel_models.narration import most_sentences
from storyreel_models.runtime.device import fastest_dtype
from storyreel_models.runtime.hub import WRITER, HubModel
from storyreel_models.story import Kind, Options, WriterName
from storyreel_models.storyteller import Storyteller

PEER = HubModel("HuggingFaceTB/SmolVLM2-500M-Video-Instruct", "4cde9d208e19519c36917aa170fffc7e381aa0ad")
_PEER_FRAMES = 64
_STORY_TOKENS = 200
_SENTENCE_TOKENS = 48
_STORY_REQUESTS = {
    Kind.VIDEO: "These frames come from one video, in order. Tell its story in about ten short sentences.",
    Kind.PHOTOS: (
        "Tell the story of these photos in the first person and the past tense, one sentence a photo."
    ),
}
_SENTENCE_REQUEST = "Describe this picture in one short sentence."


@dataclass(frozen=True, slots=True)
class Told:
    text: str
    jpeg: bytes | None = None
    """The picture that the sentence is about, if the system says."""


Teller = Callable[[Input], list[Told]]


def load_teller(system: str) -> Teller:
    """`peer`, `untrained`, or one of our writers."""
    if system == "peer":
        return _Rival(PEER).tell_whole
    if system == "untrained":
        return _Rival(WRITER).tell_each
    options = Options(WriterName(system))
    storyteller = Storyteller.load(writers=[options.writer])

    def tell(given: Input) -> list[Told]:
        is_video = given.kind is Kind.VIDEO
        story = (
            storyteller.tell_video(given.files[0], options)
            if is_video
            else storyteller.tell_photos(given.files, options)
        )
        return [Told(sentence.text, sentence.thumbnail_jpeg) for sentence in story.sentences]

    return tell


def even_jpegs(given: Input, count: Callable[[float], int]) -> list[bytes]:
    """The photos, or `count(duration_s)` evenly spaced frames."""
    if given.kind is Kind.PHOTOS:
        return [read_photo(file).picture.jpeg for file in given.files]
    with Video(given.files[0]) as video:
        frames = count(video.duration_s)
        times_s = [(n + 0.5) * video.duration_s / frames for n in range(frames)]
        return [frame.picture.jpeg for frame in video.frames_at(times_s)]


class _Rival:
    def __init__(self, source: HubModel) -> None:
        self._processor = AutoProcessor.from_pretrained(source.repo, revision=source.revision)  # type: ignore[no-untyped-call]
        self._processor.image_processor.do_image_splitting = False
        self._model = AutoModelForImageTextToText.from_pretrained(
            source.repo, revision=source.revision, dtype=fastest_dtype()
        )

    def tell_whole(self, given: Input) -> list[Told]:
        story = self._ask(
            even_jpegs(given, lambda _: _PEER_FRAMES), _STORY_REQUESTS[given.kind], _STORY_TOKENS
        )
        return [Told(sentence) for sentence in _sentences(story)]

    def tell_each(self, given: Input) -> list[Told]:
        return [
            Told(_sentences(self._ask([jpeg], _SENTENCE_REQUEST, _SENTENCE_TOKENS))[0], jpeg)
            for jpeg in even_jpegs(given, most_sentences)
        ]

    def _ask(self, jpegs: Sequence[bytes], request: str, tokens: int) -> str:
        content = [*({"type": "image"} for _ in jpegs), {"type": "text", "text": request}]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        images = [Image.open(BytesIO(jpeg)) for jpeg in jpegs]
        inputs = self._processor(text=prompt, images=images, return_tensors="pt").to(dtype=self._model.dtype)
        answer = self._model.generate(**inputs, max_new_tokens=tokens, do_sample=False, use_cache=True)
        return str(
            self._processor.decode(answer[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        )


def _sentences(text: str) -> list[str]:
    """Without a last one that the limit on tokens cut off, unless it is the only one."""
    sentences = re.split(r"(?<=[^\d][.!?])\s+", " ".join(text.split()))
    return [sentence for sentence in sentences if re.search(r"[.!?]\"?$", sentence)] or sentences
