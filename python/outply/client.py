"""A client of `outply env serve`, which holds all the rules and does all the grading."""

import json
import os
import subprocess
import urllib.error
import urllib.request
from typing import Any

from outply import _program, _tls

Json = dict[str, Any]


class Client:
    """Talks to the server at `url`, or else starts one, which ends with this client or Python.

    The program is `$OUTPLY`, or `outply` on the PATH. A token is read from `$OUTPLY_TOKEN`.
    """

    def __init__(self, url: str | None = None) -> None:
        self._server: subprocess.Popen[bytes] | None = None
        self.url, trust = _tls.secured(url.rstrip("/")) if url else (self._start(), None)
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
        )

    def _start(self) -> str:
        command = [_program.find(), "env", "serve", "--json", "--supervised"]
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._server.stdout
        first = json.loads(self._server.stdout.readline() or "{}")
        if "url" not in first:
            self.close()
            raise RuntimeError(
                f"outply env serve did not start: {first.get('error', 'see stderr')}"
            )
        return str(first["url"])

    def post(self, route: str, **fields: object) -> Json:
        """Calls `tasks`, `reset`, `step`, `close` or `score`. A refusal is a ValueError."""
        headers = {"Content-Type": "application/json"}
        token = os.environ.get("OUTPLY_TOKEN")
        if token == "":
            raise ValueError("OUTPLY_TOKEN is set but empty; give it the token, or unset it")
        if token:
            headers["Authorization"] = f"Bearer {token}"
        body = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        try:
            with self._opener.open(
                urllib.request.Request(f"{self.url}/{route}", body, headers)
            ) as got:
                answer: Json = json.load(got)
        except urllib.error.HTTPError as refusal:
            raise ValueError(f"{route}: {refusal.read().decode(errors='replace')}") from None
        return answer

    def close(self) -> None:
        """Stops the server, if this client started it."""
        if self._server:
            self._server.communicate()
            self._server = None
