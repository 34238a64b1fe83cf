"""Real `storyreel` processes, on free ports and with none of the user's own settings."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

STORYREEL = Path(sys.executable).with_name("storyreel")
MAX_START_S = 1800
MAX_ANSWER_S = 600

Command = Sequence[str | Path]
SERVE = (STORYREEL, "serve", "--port", "0")


@dataclass(frozen=True, slots=True)
class NodeProcess:
    process: subprocess.Popen[bytes]
    log: Path

    def wait_until_ready(self) -> str:
        """A server's URL, or a worker's node id."""
        deadline = time.monotonic() + MAX_START_S
        while time.monotonic() < deadline:
            has_ended = self.process.poll() is not None
            if ready := re.search(
                r"is ready (?:at|as node) ([^\s,]+)[ ,]", self.log.read_text(errors="replace")
            ):
                return ready[1]
            if has_ended:
                break
            time.sleep(0.05)
        raise RuntimeError(f"Storyreel did not start:\n{self.log.read_text(errors='replace')}")


@dataclass(frozen=True, slots=True)
class ServerProcess(NodeProcess):
    client: httpx.Client


def default_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("STORYREEL_")}


@contextmanager
def node_process(folder: Path, command: Command, **settings: object) -> Iterator[NodeProcess]:
    """Keeps its data in `folder`/data and its log in `folder`, and is killed when the block ends."""
    environment = default_environment()
    for name, value in {"data_dir": folder / "data", **settings}.items():
        environment[f"STORYREEL_{name.upper()}"] = str(value)
    folder.mkdir(exist_ok=True)
    with (
        tempfile.NamedTemporaryFile(dir=folder, suffix=".log", delete=False) as log,
        tempfile.TemporaryDirectory() as litter,  # A killed process leaves its temporary files.
        subprocess.Popen(command, env=environment | {"TMPDIR": litter}, stdout=log, stderr=log) as process,
    ):
        try:
            yield NodeProcess(process, Path(log.name))
        finally:
            process.kill()


@contextmanager
def server_process(folder: Path, command: Command = SERVE, **settings: object) -> Iterator[ServerProcess]:
    with (
        node_process(folder, command, **settings) as node,
        httpx.Client(base_url=node.wait_until_ready(), timeout=MAX_ANSWER_S, trust_env=False) as client,
    ):
        yield ServerProcess(node.process, node.log, client)
