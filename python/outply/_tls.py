"""Keeping the token off the network: which URL a client uses, and whom it trusts there.

`outply` and `outply_chess` each install alone, so each has this file. A test keeps the two equal.
"""

import os
import shutil
import socket
import ssl
import subprocess
import urllib.parse


def _trusts() -> list[ssl.SSLContext]:
    """The token's authority, whatever the server's name, and `$OUTPLY_TLS_CA` or the system's."""
    trusts = [ssl.create_default_context(cafile=os.environ.get("OUTPLY_TLS_CA"))]
    program = shutil.which(os.environ.get("OUTPLY", "outply"))
    if program and os.environ.get("OUTPLY_TOKEN"):
        pem = subprocess.check_output([program, "certificate"], text=True)
        trusts.insert(0, ssl.create_default_context(cadata=pem))
        trusts[0].check_hostname = False
    return trusts


def secured(url: str) -> tuple[str, ssl.SSLContext | None]:
    """The URL to use, and whom to trust there. A token leaves this machine only over TLS."""
    parts = urllib.parse.urlsplit(url)
    if parts.scheme == "http" and not os.environ.get("OUTPLY_TOKEN"):
        return url, None
    secure, trusts = parts._replace(scheme="https").geturl(), _trusts()
    for trust in trusts:
        try:
            with socket.create_connection((parts.hostname, parts.port or 443), 10) as plain:
                trust.wrap_socket(plain, server_hostname=parts.hostname).close()
            return secure, trust
        except ssl.SSLCertVerificationError:
            continue
        except OSError:
            if parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1"):
                return url, None
    # The first request says what is wrong.
    return secure, trusts[0]
