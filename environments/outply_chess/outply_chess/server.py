"""Reaching `outply env serve`. This package installs alone, so it has a client of its own."""

import functools
import json
import os
import shutil
import subprocess
from typing import Any

import httpx

from outply_chess._tls import secured


@functools.cache
def _own_server() -> tuple[str, subprocess.Popen[bytes]]:
    """It stops when its stdin closes, which is when this process ends."""
    program = shutil.which(os.environ.get("OUTPLY", "outply"))
    if not program:
        raise FileNotFoundError("outply is not on the PATH; add it, or set --env.taskset.url")
    command = [program, "env", "serve", "--json", "--supervised"]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert server.stdout
    first = json.loads(server.stdout.readline() or "{}")
    if "url" not in first:
        raise RuntimeError(f"outply env serve did not start: {first.get('error', 'see stderr')}")
    return first["url"], server


@functools.cache
def connect(url: str | None) -> httpx.Client:
    token = os.environ.get("OUTPLY_TOKEN")
    if token == "":
        raise ValueError("OUTPLY_TOKEN is set but empty; give it the token, or unset it")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    base_url, trust = secured(url) if url else (_own_server()[0], None)
    return httpx.Client(
        base_url=base_url, headers=headers, verify=trust or True, timeout=None, trust_env=False
    )


def post(server: httpx.Client, route: str, **fields: object) -> dict[str, Any]:
    response = server.post(route, json=fields)
    if response.is_error:
        raise RuntimeError(f"outply env serve refused /{route}: {response.text}")
    answer: dict[str, Any] = response.json()
    return answer
