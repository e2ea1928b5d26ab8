"""The Rust core, which python/core builds."""

PLANES: int
FACTS: int
FORMAT: int
FACT_ROWS: list[int]
MOVES: list[tuple[int, int, int]]

_Request = tuple[str, list[str], list[str]]

def encode(
    design: str, version: int, requests: list[_Request]
) -> list[tuple[bytes, list[int]]]: ...
def batch(requests: list[_Request], legal_mask: bool, facts: int | None) -> bytes: ...
def read_header(file: bytes) -> str: ...
