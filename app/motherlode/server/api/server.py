"""`motherlode serve`."""

import gc
import signal
import socket
import sys
import threading
from contextlib import suppress
from types import FrameType

import uvicorn

import motherlode
from motherlode.analyses.itemsets import explain
from motherlode.core.errors import MotherlodeError
from motherlode.core.messages import Message
from motherlode.io.write import text
from motherlode.kernels.jit import Kernel
from motherlode.server import logs
from motherlode.server.api.app import create_app
from motherlode.server.api.gate import is_loopback
from motherlode.server.api.runtime import Runtime
from motherlode.server.processes import end_frozen_children
from motherlode.server.settings import Settings
from motherlode.server.usecases import keys
from motherlode.server.usecases.setup import prepare

_DRAIN_SECONDS = 5


def serve(settings: Settings) -> None:
    logs.configure(settings)
    Kernel.compiles_apart = True
    runtime = Runtime(settings)
    database = runtime.service.database
    prepare(database, settings)
    locked = keys.required(database)
    if not locked and not is_loopback(settings.host):
        raise MotherlodeError(
            Message(
                "open_to_anyone",
                "Listening on {host} would open the service to anyone, as it has no keys. "
                "Make one first with `motherlode keys create`.",
                host=settings.host,
            )
        )

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            runtime.waiters.closing = True  # Requests that wait for a job answer now.
            super().handle_exit(sig, frame)

    config = uvicorn.Config(
        create_app(runtime, may_be_keyless=not locked),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    with _listen(settings.host, settings.port) as listener:
        host = f"[{settings.host}]" if listener.family == socket.AF_INET6 else settings.host
        logs.log(
            f"Motherlode is at http://{host}:{settings.port}{settings.root_path}",
            database=database.place,
            jobs="celery" if settings.broker_url else "local",
            keys="required" if locked else "none",
        )
        end_frozen_children(settings.lease_seconds, logs.log_frozen)
        threading.Thread(target=_warm_up, daemon=True).start()
        gc.freeze()  # Full collections would otherwise walk every imported object, and stall all requests.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has stopped.
        Server(config).run([listener])


def _warm_up() -> None:
    """Kernels take seconds to compile, which the first upload and the first page need not wait for."""
    with suppress(Exception):  # The request that needs one tries again, and reports any failure.
        motherlode.read(motherlode.sample.path())
        text.warm_up()
        explain.warm_up()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as failure:
        raise MotherlodeError(
            Message(
                "cannot_listen",
                "Cannot listen: {cause}. Choose another --host or --port.",
                cause=failure.strerror,
            )
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
