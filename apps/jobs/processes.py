"""The processes behind `serve`, each restarted if it dies."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FrameType

import psutil

from apps.core.errors import Refusal
from apps.jobs.kinds import MODELS, QUICK

HOST = "127.0.0.1"
SUPERVISED = "VERITAS_SUPERVISED"
GRACE_SECONDS = 3


def _end(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    for process in psutil.wait_procs(processes, GRACE_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def end_with_supervisor() -> None:
    """In a child of `serve`: stop when its end of our standard input closes, however it died."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        os._exit(1)

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=watch, daemon=True).start()


def _start(arguments: Sequence[str]) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-m", "veritas_site", *arguments],
        stdin=subprocess.PIPE,
        stdout=sys.stderr,
        env=os.environ | {SUPERVISED: "1"},
        start_new_session=True,
    )


def check_port(port: int, host: str = HOST) -> None:
    """The web server itself would quietly share a port with another install."""
    try:
        socket.create_server((host, port), family=socket.getaddrinfo(host, port)[0][0]).close()
    except OSError as error:
        raise Refusal(
            f"Port {port} is not free ({os.strerror(error.errno or 0)}). Choose another with "
            "--port."
        ) from error


def _answers(port: int) -> bool:
    from http.client import HTTPConnection, HTTPException

    web = HTTPConnection(HOST, port, timeout=30)
    try:
        web.request("GET", "/healthz")
        return web.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        web.close()


def supervise(port: int, on_ready: Callable[[str], None]) -> None:
    def interrupt(number: int, frame: FrameType | None) -> None:
        raise KeyboardInterrupt

    check_port(port)
    signal.signal(signal.SIGTERM, interrupt)
    web: tuple[str, ...] = ("web", "--port", str(port))
    children = {web: _start(web)}
    try:
        while not _answers(port):
            if children[web].poll() is not None:
                raise Refusal("The web server did not start.")
            time.sleep(0.05)
        on_ready(f"http://{HOST}:{port}/")
        for arguments in (("worker", "--queues", QUICK), ("worker", "--queues", MODELS), ("beat",)):
            children[arguments] = _start(arguments)
        while True:
            time.sleep(1)
            for name, child in children.items():
                if child.poll() is not None:
                    children[name] = _start(name)
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        _end(psutil.Process().children(recursive=True))
