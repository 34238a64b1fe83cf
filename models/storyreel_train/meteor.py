"""METEOR 1.5, from pycocoevalcap's jar. Its own wrapper cannot choose the task, and hangs after an error."""

import subprocess
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files

from storyreel_models.errors import StoryreelError

_SEPARATOR = "|||"


class MeteorError(StoryreelError):
    def __init__(self) -> None:
        super().__init__("METEOR needs Java (8 or later, with 2 GB of memory), which could not be run.")


class Meteor:
    """One Java process for many calls, since it takes seconds to load its paraphrases."""

    def __init__(self, task: str) -> None:
        """`task` names a set of parameters: COCO's tables use `rank`, and VIST's use `hter`."""
        jar = files("pycocoevalcap.meteor") / "meteor-1.5.jar"
        java = ["java", "-Xmx2G", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-jar", str(jar)]
        try:
            self._process = subprocess.Popen(
                [*java, "-", "-", "-stdio", "-l", "en", "-norm", "-t", task],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
            )
        except OSError as error:
            raise MeteorError from error

    def __call__(
        self, stories: Sequence[str], references: Sequence[Sequence[str]]
    ) -> tuple[float, list[float]]:
        """The score of the whole set, and of each story."""
        counts = [
            self._ask(["SCORE", *texts, story], answers=1)[0]
            for story, texts in zip(stories, references, strict=True)
        ]
        *each, overall = map(float, self._ask(["EVAL", *counts], answers=len(counts) + 1))
        return overall, each

    def close(self) -> None:
        # Leaving the block closes the pipes, which fails if the process died with a request unread.
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    def _ask(self, fields: Sequence[str], answers: int) -> list[str]:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        # A line end or a separator inside a text would put the replies out of step.
        plain = (" ".join(field.replace(_SEPARATOR, " ").split()) for field in fields)
        try:
            print(f" {_SEPARATOR} ".join(plain), file=requests, flush=True)
        except OSError as error:
            raise MeteorError from error
        lines = [replies.readline().strip() for _ in range(answers)]
        if not all(lines):
            raise MeteorError
        return lines
