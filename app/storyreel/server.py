"""Puts the service together, and runs it until it is told to stop."""

import asyncio
import gc
import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from storyreel.api.app import create_app
from storyreel.api.context import Context
from storyreel.api_key import required_key
from storyreel.errors import StartupError
from storyreel.node import Model, open_library, open_storage
from storyreel.settings import Settings

GRACE_S = 2
"""How long a stopping server waits for requests in flight."""


class HttpServer(uvicorn.Server):
    def __init__(self, context: Context, api_key: str | None) -> None:
        app = create_app(context, api_key)
        config = uvicorn.Config(app, ws="none", timeout_graceful_shutdown=GRACE_S + 1, log_config=None)
        super().__init__(config)
        self._stopping = context.stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        asyncio.get_running_loop().call_later(GRACE_S, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        """A paused player never ends its download, which uvicorn would cancel with a traceback."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def serve(settings: Settings, host: str, port: int, is_worker: bool) -> None:
    _start_logging()
    with bind(host, port) as listener, open_storage(settings) as storage:
        model = _load_model(settings) if is_worker else Model.described(settings.weights_dir)
        address, port = listener.getsockname()[:2]
        api_key = required_key(settings, address)
        with open_library(settings, storage, model) as library:
            server = HttpServer(Context(library, settings, threading.Event()), api_key)
            listen(listener)
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            print(f"Storyreel is ready at {url} with its data in {settings.data_dir}", flush=True)
            server.run([listener])


def work(settings: Settings) -> None:
    _start_logging()
    with open_storage(settings) as storage, open_library(settings, storage, _load_model(settings)):
        print(f"Storyreel is ready as node {storage.node_id}, and works the queue", flush=True)
        while True:
            time.sleep(1)  # In short naps, since a signal that reaches another thread does not end one.


def bind(host: str, port: int) -> socket.socket:
    """Not yet listening: clients are refused, rather than left hanging, while the models load."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with _naming_a_refusal(listener, host, port):
        listener.bind((host, port))
    return listener


def listen(listener: socket.socket) -> None:
    """Two servers can bind one port while neither listens. The slower learns of it here."""
    with _naming_a_refusal(listener, *listener.getsockname()[:2]):
        listener.listen()


@contextmanager
def _naming_a_refusal(listener: socket.socket, host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        listener.close()
        raise StartupError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --host or --port."
        ) from error


def _load_model(settings: Settings) -> Model:
    from storyreel_models.storyteller import Storyteller  # Slow, so after all that can fail quickly.

    storyteller = Storyteller.load(settings.weights_dir, settings.writers)
    gc.freeze()  # Or a story would often wait a quarter of a second while all of that is searched for cycles.
    return Model.of(storyteller)


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    for name in ("storyreel", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)
