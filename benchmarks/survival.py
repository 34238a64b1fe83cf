"""Sends mixed uploads while workers are killed at random: python -m benchmarks.survival DATABASE"""

import hashlib
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import httpx
import typer

from benchmarks.postgres import running_postgres
from benchmarks.samples import Sample, sample
from benchmarks.server_process import SERVE, STORYREEL, NodeProcess, node_process, server_process
from storyreel_models.story import Kind

CLIENTS = 16
WORKERS = 2
REPEATED_SHARE = 0.1
MAX_STANDSTILL_S = 300


class Database(StrEnum):
    SQLITE = "sqlite"
    POSTGRES = "postgres"


def main(
    database: Database,
    uploads: Annotated[int, typer.Option(min=10)] = 200,
    kills: Annotated[int, typer.Option(min=0)] = 8,
    seed: int = 0,
) -> None:
    """Exit with 1 if a story is lost, doubled or failed, or a file is left over."""
    chance = random.Random(seed)
    fresh = [
        sample(chance.choice(list(Kind)), chance.randint(1, 5), chance)
        for _ in range(round(uploads * (1 - REPEATED_SHARE)))
    ]
    sent = chance.sample(fresh + chance.choices(fresh, k=uploads - len(fresh)), uploads)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings: dict[str, Any] = {"writers": "retrieve", "media_url": folder / "media"}
        if database is Database.POSTGRES:
            settings["database_url"] = stack.enter_context(running_postgres()).new_database()
        else:
            settings["database_url"] = f"sqlite:///{folder}/storyreel.db"
        client = stack.enter_context(server_process(folder, [*SERVE, "--no-worker"], **settings)).client
        workers = Workers(stack, folder, settings)
        with ThreadPoolExecutor(CLIENTS) as clients:
            answers = clients.map(lambda each: each.post(client, wait_s=0).raise_for_status(), sent)
            for finished in sorted(chance.sample(range(len(set(sent)) - 2), kills)):
                _wait_for(client, finished)
                time.sleep(chance.random() / 4)
                workers.replace(chance.randrange(WORKERS))
            ids = [answer.json()["id"] for answer in answers]
        _wait_for(client, len(set(ids)))
        logs = "".join(log.read_text() for log in folder.rglob("*.log"))
        stories = list(_stories(client))
        faults = _faults(sent, ids, stories, logs)
        faults["Stray files"] = len(list(folder.glob("media/*/*"))) - sum(len(s["files"]) for s in stories)

    begun_again = len(set(re.findall(r"Story (\w+) is begun, attempt [2-9]", logs)))
    counts = {"Uploads": uploads, "Different": len(set(sent)), "Kills": kills, "Interrupted": begun_again}
    for name, count in {**counts, "Stories": len(stories), **faults}.items():
        print(f"{name}: {count}")
    raise typer.Exit(any(faults.values()))


class Workers:
    """Each has a new data folder, as on a new machine, so a dead one is known only by its silence."""

    def __init__(self, stack: ExitStack, folder: Path, settings: dict[str, Any]) -> None:
        self._stack, self._folder, self._settings = stack, folder, settings
        self._nodes = [self._start() for _ in range(WORKERS)]
        for node in self._nodes:
            node.wait_until_ready()

    def replace(self, position: int) -> None:
        """Kills a worker that is at work, rather than one that is still loading its models."""
        ready = [n for n, node in enumerate(self._nodes) if "is begun" in node.log.read_text()] or [position]
        position = ready[position % len(ready)]
        self._nodes[position].process.kill()
        self._nodes[position] = self._start()

    def _start(self) -> NodeProcess:
        own = Path(tempfile.mkdtemp(dir=self._folder))
        return self._stack.enter_context(node_process(own, [STORYREEL, "worker"], **self._settings))


def _wait_for(client: httpx.Client, wanted: int) -> None:
    """Until that many stories are finished, or none has been for a long time."""
    finished, deadline = -1, 0.0
    while finished < wanted:
        counts = re.findall(
            r'^storyreel_stories.*"(?:done|failed)"} (\d+)', client.get("/metrics").text, re.MULTILINE
        )
        if (now := sum(map(int, counts))) > finished:
            finished, deadline = now, time.monotonic() + MAX_STANDSTILL_S
        elif time.monotonic() > deadline:
            return
        time.sleep(0.25)


def _stories(client: httpx.Client) -> Iterator[dict[str, Any]]:
    page = client.get("/v1/stories").raise_for_status().json()
    yield from page["items"]
    while cursor := page["next_cursor"]:
        page = client.get("/v1/stories", params={"cursor": cursor}).raise_for_status().json()
        yield from page["items"]


def _faults(sent: list[Sample], ids: list[str], stories: list[dict[str, Any]], logs: str) -> dict[str, int]:
    hashes = {story["id"]: tuple(file["sha256"] for file in story["files"]) for story in stories}
    finished = {story["id"] for story in stories if story["sentences"] or story["error"]}
    lost = [
        story_id not in finished
        or hashes[story_id] != tuple(hashlib.sha256(content).hexdigest() for content in each.contents)
        for each, story_id in zip(sent, ids, strict=True)
    ]
    outcomes = Counter(re.findall(r"Story (\w+) is told", logs))
    return {
        "Lost": sum(lost),
        "Doubled": len(hashes) - len(set(hashes.values())) + outcomes.total() - len(outcomes),
        "Failed": sum(story["status"] == "failed" for story in stories),
    }


if __name__ == "__main__":
    typer.run(main)
