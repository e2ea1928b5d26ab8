"""Reaching `outply env serve`. This package installs alone, so it has a client of its own."""

import functools
import json
import os
import shutil
import ssl
import subprocess
from typing import Any

import httpx


def _program() -> str:
    program = shutil.which(os.environ.get("OUTPLY", "outply"))
    if not program:
        raise FileNotFoundError("outply is not on the PATH; add it, or set $OUTPLY to the program")
    return program


def _trust(has_token: bool) -> ssl.SSLContext:
    """`$OUTPLY_TLS_CA`, or else the token's authority, whatever the server's name."""
    given = os.environ.get("OUTPLY_TLS_CA")
    if given or not has_token:
        return ssl.create_default_context(cafile=given)
    pem = subprocess.check_output([_program(), "certificate"], text=True)
    context = ssl.create_default_context(cadata=pem)
    context.check_hostname = False
    return context


@functools.cache
def _own_server() -> tuple[str, subprocess.Popen[bytes]]:
    """It stops when its stdin closes, which is when this process ends."""
    command = [_program(), "env", "serve", "--json", "--supervised"]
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
    base_url = httpx.URL(url or _own_server()[0])
    if token and base_url.host not in ("localhost", "127.0.0.1", "::1"):
        base_url = base_url.copy_with(scheme="https")
    verify = _trust(bool(token)) if base_url.scheme == "https" else True
    return httpx.Client(
        base_url=base_url, headers=headers, verify=verify, timeout=None, trust_env=False
    )


def post(server: httpx.Client, route: str, **fields: object) -> dict[str, Any]:
    response = server.post(route, json=fields)
    if response.is_error:
        raise RuntimeError(f"outply env serve refused /{route}: {response.text}")
    answer: dict[str, Any] = response.json()
    return answer
