"""Keeping the token off the network: which URL a client uses, and whom it trusts there."""

import contextlib
import ipaddress
import os
import ssl
import subprocess
import urllib.parse

from outply import _program


def secured(url: str) -> str:
    """The URL with https, if there is a token and the host is another machine."""
    parts = urllib.parse.urlsplit(url)
    is_local = parts.hostname == "localhost"
    with contextlib.suppress(ValueError):
        is_local = ipaddress.ip_address(parts.hostname or "").is_loopback
    if is_local or not os.environ.get("OUTPLY_TOKEN"):
        return url
    return parts._replace(scheme="https").geturl()


def context() -> ssl.SSLContext:
    """Trusts `$OUTPLY_TLS_CA`, or else the token's authority, whatever the server's name."""
    given = os.environ.get("OUTPLY_TLS_CA")
    if given or not os.environ.get("OUTPLY_TOKEN"):
        return ssl.create_default_context(cafile=given)
    pem = subprocess.check_output([_program.find(), "certificate"], text=True)
    trusting = ssl.create_default_context(cadata=pem)
    trusting.check_hostname = False
    return trusting
