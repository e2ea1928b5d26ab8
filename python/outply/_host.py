"""The process in which outply runs a user's class. Its stdin is a socket to outply.

crates/model/src/python/process.rs is the other end, and describes the messages.
"""

import contextlib
import faulthandler
import json
import os
import select
import signal
import socket
import struct
import threading

_LENGTHS = struct.Struct("<QQ")


class Hang(BaseException):
    """Raised wherever a class is when its time runs out. `except Exception` lets it pass."""


def _exit_when_closed(link: socket.socket) -> None:
    """Even a class that hangs must not outlive the process that started it."""
    watch = select.poll()
    watch.register(link, select.POLLRDHUP)
    watch.poll()
    os._exit(0)


def main() -> None:
    is_busy = False

    def interrupt(*_: object) -> None:
        if is_busy:
            raise Hang("it gave no answer in time; in a run, model.timeout_seconds allows more")

    # A terminal or a scheduler signals every process, and the learner needs this one to save.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: None)
    signal.signal(signal.SIGALRM, interrupt)
    # This prints the stack also where Python's own handler cannot run.
    faulthandler.register(signal.SIGALRM, all_threads=False, chain=True)
    faulthandler.enable()
    link = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_exit_when_closed, args=[link], daemon=True).start()

    from outply._faults import explain
    from outply._networks import Networks

    networks, incoming, failure = Networks(), link.makefile("rb"), None
    while lengths := incoming.read(_LENGTHS.size):
        text, data = map(incoming.read, _LENGTHS.unpack(lengths))
        request, answer = json.loads(text), None
        try:
            is_busy = True
            if failure is None:
                answer = getattr(networks, request["method"])(data, **request["arguments"])
            is_busy = False
        except BaseException as error:
            is_busy = False
            failure = {"error": explain(error, networks.source, networks.fallback)}, b""
        if request["wants_reply"]:
            (reply, data), failure = failure or answer or ({}, b""), None
            text = json.dumps(reply, default=sorted).encode()
            link.sendall(_LENGTHS.pack(len(text), len(data)) + text + data)


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):
        main()
