"""An S3 server in a process of its own: moto's, on loopback."""

import re
import sys
from contextlib import contextmanager
from itertools import count

import httpx
import pytest
from service_support import PATIENCE_S, eventually, started


class S3Server:
    def __init__(self, client):
        self._client = client
        self._numbers = count()

    def new_bucket(self):
        name = f"bucket{next(self._numbers)}"
        self._client.put(f"/{name}").raise_for_status()
        return name

    def media_keys(self, bucket):
        keys = re.findall(r"<Key>(.*?)</Key>", self._client.get(f"/{bucket}").raise_for_status().text)
        return [key for key in keys if "library-" not in key]


@contextmanager
def running_s3_server(folder):
    """Points this process, and those that it starts, at the server and at nothing else."""
    log = folder / "log"
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", "0"]
    with log.open("w") as output, started(command, stdout=output, stderr=output):
        url = eventually(lambda: re.search(r"(http://127\.0\.0\.1:\d+)\D", log.read_text()))[1]
        with (
            pytest.MonkeyPatch.context() as patch,
            httpx.Client(base_url=url, timeout=PATIENCE_S, trust_env=False) as client,
        ):
            for name, value in {
                "ENDPOINT_URL": url,
                "ACCESS_KEY_ID": "dummy",
                "SECRET_ACCESS_KEY": "dummy",
                "DEFAULT_REGION": "us-east-1",
                "EC2_METADATA_DISABLED": "true",
                "CONFIG_FILE": str(folder / "none"),
                "SHARED_CREDENTIALS_FILE": str(folder / "none"),
            }.items():
                patch.setenv(f"AWS_{name}", value)
            patch.setenv("NO_PROXY", "127.0.0.1")
            patch.setenv("no_proxy", "127.0.0.1")
            yield S3Server(client)
