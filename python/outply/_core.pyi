"""The Rust core, which python/core builds."""

PLANES: int
FACTS: int
FORMAT: int
SPARSE_ROWS: list[int]

def encode(
    design: str, version: int, requests: list[tuple[str, list[str], list[str]]]
) -> list[tuple[bytes, list[int]]]: ...
def sparse_architecture(width: int) -> str: ...
