"""Finding the `outply` program, which holds the rules that this package does not repeat."""

import os
import shutil


def find() -> str:
    """`$OUTPLY`, or else `outply` on the PATH."""
    program = shutil.which(os.environ.get("OUTPLY", "outply"))
    if not program:
        raise FileNotFoundError("outply is not on the PATH; add it, or set $OUTPLY to the program")
    return program
