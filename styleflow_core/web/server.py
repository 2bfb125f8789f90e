"""Serve the editor to this machine alone."""

import os
import socket
from collections.abc import Mapping, Sequence

import uvicorn

from styleflow_core.errors import StyleFlowError
from styleflow_core.web.app import create_app

HOST = "127.0.0.1"


class EditorServer(uvicorn.Server):
    """Listens as soon as it is made, so a browser that is sent to `url` waits for `start` and does not fail."""

    def __init__(self, domains: Sequence[str], options: Mapping[str, str], port: int) -> None:
        app = create_app(domains, options)
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1))
        try:
            self._listener = socket.create_server((HOST, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise StyleFlowError(
                f"Port {port} cannot be used ({cause}). Choose another with --port."
            ) from None
        # Otherwise a small reply waits for the acknowledgement of its own headers.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{HOST}:{self._listener.getsockname()[1]}"

    def start(self) -> None:
        """Returns once interrupted, or once `should_exit` is set."""
        self.run([self._listener])
