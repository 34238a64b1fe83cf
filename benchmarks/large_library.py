"""Times the list and search in a large, made-up library: python -m benchmarks.large_library --help"""

import random
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import psutil
import typer

from benchmarks.filling import BETWEEN_STORIES, FIRST_DAY, MadeUpVideo, fill, made_up_sha256
from benchmarks.postgres import running_postgres
from benchmarks.server_process import SERVE, ServerProcess, server_process
from storyreel.store.database import open_database
from storyreel_models.bundle import Bundle
from storyreel_models.vectors import unit

SENTENCES = 8
FRAMES = 100
ROUNDS = 21
FIRST_FILMED = datetime.combine(date(2000, 1, 1), datetime.min.time())
QUERIES = ("blowing out candles", "dog", "a man throws a javelin", "children play in the snow", "qzxv jkw")

app = typer.Typer(add_completion=False, help="Each fills a new database, and asks a server on it over HTTP.")


@app.command("list")
def time_list(stories: int = 100_000, postgres: bool = False) -> None:
    """A page of the list, by each filter."""
    middle = (FIRST_DAY + stories // 2 * BETWEEN_STORIES).isoformat()
    early = (FIRST_DAY + stories // 50 * BETWEEN_STORIES).isoformat()
    with _serving(_videos(stories, has_frames=False), postgres) as server:
        cursor = server.client.get("/v1/stories", params={"created_before": early}).json()["next_cursor"]
        for filters in (
            {},
            {"cursor": cursor},
            {"event_type": "sports"},
            {"event_type": "passover"},
            {"activity": "tennis"},
            {"kind": "video"},
            {"kind": "photos"},
            {"status": "done"},
            {"status": "failed"},
            {"event_type": "passover", "kind": "video", "status": "done"},
            {"created_after": middle},
            {"created_before": early},
            {"created_after": early, "created_before": middle},
            {"captured_after": "2005-01-01", "captured_before": "2020-01-01"},
            {"captured_after": "2010-06-01", "captured_before": "2010-06-02"},
            {"captured_before": "2000-06-01"},
            {"sha256": made_up_sha256(7)},
            {"captured_before": "2000-06-01", "event_type": "sports"},
            {"captured_before": "2000-06-01", "kind": "video"},
            {"kind": "photos", "status": "done"},
            {"q": "the"},
            {"q": "person"},
            {"q": "cake candles"},
            {"q": "accordion"},
            {"q": "number7"},
            {"q": "qzxv"},
            {"q": "person", "event_type": "birthday"},
        ):
            _report(server.client, "/v1/stories", filters)


@app.command("search")
def time_search(stories: int = 10_000, postgres: bool = False) -> None:
    """A search, the first one after a start, and the memory that searching takes."""
    with _serving(_videos(stories, has_frames=True), postgres) as server:
        process = psutil.Process(server.process.pid)
        idle_bytes, started = process.memory_info().rss, time.perf_counter()
        server.client.get("/v1/search", params={"q": QUERIES[0]}).raise_for_status()
        print(f"The first search, which loads all: {time.perf_counter() - started:.1f} s")
        for query in QUERIES:
            _report(server.client, "/v1/search", {"q": query})
        _report(server.client, "/v1/search", {"q": QUERIES[0], "event_type": "birthday"})
        print(f"{(process.memory_info().rss - idle_bytes) / 1e6:.0f} MB more memory, text tower included")


def _videos(count: int, has_frames: bool) -> Iterator[MadeUpVideo]:
    """Runs of the corpus's sentences, so that words are as common as in real stories, and frames fit them."""
    bundle, chance = Bundle.load(), random.Random(0)
    scenes = bundle.corpus.scenes
    noise = unit(np.random.default_rng(0).standard_normal(bundle.scene_vectors.shape, np.float32))
    pictures = unit(0.15 * bundle.scene_vectors + noise).astype(np.float16)
    for number in range(count):
        first = chance.randrange(len(scenes) - FRAMES)
        yield MadeUpVideo(
            f"Film number{number}",
            [scene.seen for scene in scenes[first : first + SENTENCES]],
            pictures[first : first + FRAMES] if has_frames else None,
            scenes[first].event_type,
            scenes[first].activity,
            FIRST_FILMED + timedelta(days=25 * 365 * number / count),
        )


@contextmanager
def _serving(videos: Iterable[MadeUpVideo], postgres: bool) -> Iterator[ServerProcess]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(running_postgres()).new_database() if postgres else f"sqlite:///{folder}/db"
        with open_database(url) as engine:
            fill(engine, videos)
        yield stack.enter_context(server_process(folder, (*SERVE, "--no-worker"), database_url=url))


def _report(client: httpx.Client, path: str, params: Mapping[str, str]) -> None:
    times_ms = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        response = client.get(path, params=params).raise_for_status()
        times_ms.append(1000 * (time.perf_counter() - started))
    asked = " ".join(f"{name}={value[:24]}" for name, value in params.items())
    found = len(response.json()["items"])
    print(f"{statistics.median(times_ms):6.1f} ms median {min(times_ms):6.1f} best {found:3} items  {asked}")


if __name__ == "__main__":
    app()
