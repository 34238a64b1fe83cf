"""Puts the service together, and runs it until it is told to stop."""

import copy
import socket
import threading
from typing import Any

import uvicorn
from uvicorn.config import LOGGING_CONFIG

from storyreel.api.app import create_app
from storyreel.api.context import Context
from storyreel.api_key import required_key
from storyreel.errors import StartupError
from storyreel.library import open_library, open_storage
from storyreel.settings import Settings

GRACE_S = 2
"""How long a stopping server waits for requests in flight."""


class HttpServer(uvicorn.Server):
    def __init__(self, context: Context, api_key: str | None, log_config: dict[str, Any] | None) -> None:
        app = create_app(context, api_key)
        super().__init__(
            uvicorn.Config(app, ws="none", timeout_graceful_shutdown=GRACE_S, log_config=log_config)
        )
        self._stopping = context.stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)


def serve(settings: Settings, host: str, port: int) -> None:
    with bind(host, port) as listener, open_storage(settings) as engine:
        from storyreel_models.storyteller import Storyteller  # Slow, so after all that can fail quickly.

        storyteller = Storyteller.load(settings.weights_dir)
        address, port = listener.getsockname()[:2]
        api_key = required_key(settings, address)
        with open_library(engine, settings.data_dir, storyteller) as library:
            context = Context(library, settings.max_upload_bytes, threading.Event())
            server = HttpServer(context, api_key, _log_config())
            listener.listen()
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            print(f"Storyreel is ready at {url} with its data in {settings.data_dir}", flush=True)
            server.run([listener])


def bind(host: str, port: int) -> socket.socket:
    """Not yet listening: clients are refused, rather than left hanging, while the models load."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise StartupError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --host or --port."
        ) from error
    return listener


def _log_config() -> dict[str, Any]:
    config = copy.deepcopy(LOGGING_CONFIG)
    config["loggers"]["storyreel"] = config["loggers"]["uvicorn"]
    return config
