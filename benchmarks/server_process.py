"""A real `storyreel serve`, on a free port and with none of the user's own settings."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

STORYREEL = Path(sys.executable).with_name("storyreel")
MAX_START_S = 1800
MAX_ANSWER_S = 600


@dataclass(frozen=True, slots=True)
class ServerProcess:
    process: subprocess.Popen[bytes]
    client: httpx.Client
    log: Path


@contextmanager
def server_process(folder: Path) -> Iterator[ServerProcess]:
    """Keeps its data in `folder`/data, and is killed when the block ends."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STORYREEL_")}
    environment["STORYREEL_DATA_DIR"] = str(folder / "data")
    log = folder / "server.log"
    command = [str(STORYREEL), "serve", "--port", "0"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            url = _wait_until_ready(process, log)
            with httpx.Client(base_url=url, timeout=MAX_ANSWER_S, trust_env=False) as client:
                yield ServerProcess(process, client, log)
        finally:
            process.kill()


def _wait_until_ready(process: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + MAX_START_S
    while process.poll() is None and time.monotonic() < deadline:
        if ready := re.search(r"ready at (http\S+) ", log.read_text(errors="replace")):
            return ready[1]
        time.sleep(0.1)
    raise RuntimeError(f"The server did not start:\n{log.read_text(errors='replace')}")
