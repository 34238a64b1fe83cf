"""Stories asked for over HTTP with curl, as users do. A client in Python takes more of the cores."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from benchmarks.memory import peak_bytes
from benchmarks.server_process import (
    MAX_ANSWER_S,
    STORYREEL,
    ServerProcess,
    default_environment,
    server_process,
)
from storyreel.api.uploads import FIELDS
from storyreel_models.story import Kind, WriterName


@dataclass(frozen=True, slots=True)
class Timing:
    runs_s: list[float]
    sentences: int | None = None
    peak_bytes: int | None = None

    @property
    def median_s(self) -> float:
        return statistics.median(self.runs_s)

    @property
    def peak_gb(self) -> str:
        return f"{self.peak_bytes / 1e9:.2f}" if self.peak_bytes else ""


@dataclass(frozen=True, slots=True)
class Answer:
    total_s: float
    """From the first byte sent to the story received."""
    upload_s: float
    """Until the files were hashed, checked and safely on disk."""
    sentences: int


@dataclass(frozen=True, slots=True)
class TimedServer:
    server: ServerProcess
    start_s: float

    def tell(self, kind: Kind, paths: Sequence[Path], writer: WriterName) -> Answer:
        url = self.server.client.base_url.join(f"/v1/stories/{kind}?writer={writer}&wait={MAX_ANSWER_S}")
        form = [f'-F{FIELDS[kind]}=@"{path}"' for path in paths]
        curl = ["curl", "--disable", "--silent", "--show-error", "--noproxy", "*", *form, str(url)]
        started = time.time()
        answer = subprocess.run(curl, check=True, stdout=subprocess.PIPE).stdout
        total_s, story = time.time() - started, json.loads(answer)
        upload_s = datetime.fromisoformat(story["created_at"]).timestamp() - started if "id" in story else 0
        if story.get("status") != "done" or upload_s < 0:
            raise RuntimeError(f"Expected a newly told story, but got {story}")
        # Or the next run would be given the stored story.
        self.server.client.delete(f"/v1/stories/{story['id']}").raise_for_status()
        return Answer(total_s, upload_s, len(story["sentences"]))

    def time(
        self, kind: Kind, paths: Sequence[Path], writer: WriterName, runs: int, *, with_memory: bool
    ) -> Timing:
        tell = partial(self.tell, kind, paths, writer)
        answers = [tell() for _ in range(runs)]
        peak = peak_bytes(self.server.process.pid, tell) if with_memory else None
        return Timing([answer.total_s for answer in answers], answers[0].sentences, peak)


def fetch_models() -> None:
    """Apart, so that converting the models on first use is counted neither as time nor as memory."""
    subprocess.run([STORYREEL, "fetch-models"], check=True, stdout=sys.stderr, env=default_environment())


@contextmanager
def timed_server(parent: Path) -> Iterator[TimedServer]:
    """With the default settings. Its data is below `parent`, since the temporary folder may be in memory."""
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        started = time.perf_counter()
        with server_process(Path(folder)) as server:
            server.client.get("/readyz").raise_for_status()
            yield TimedServer(server, time.perf_counter() - started)
