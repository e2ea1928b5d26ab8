"""A run's stored scores."""

import os
from pathlib import Path

import pandas as pd


def scores(run: str | os.PathLike[str]) -> pd.DataFrame:
    """All that a run has recorded with `record.scores`, a row for each position, oldest first."""
    files = sorted(Path(run, "scores").glob("[!._]*.parquet"))
    if not files:
        raise FileNotFoundError(
            f"{run} has no scores; a run keeps them with --set record.scores=true"
        )
    return pd.concat(map(pd.read_parquet, files), ignore_index=True)
