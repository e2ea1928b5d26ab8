"""Writes stored scores and Lichess's tables in the forms that other programs give them.

Usage: write_tables.py SCORES.parquet
"""

import decimal
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

table = pq.read_table(sys.argv[1]).replace_schema_metadata()


def with_scores(name, convert, kind):
    rows = table["scores"].to_pylist()
    scores = [[None if cp is None else convert(cp) for cp in row] for row in rows]
    column = pa.array(scores, pa.list_(kind))
    return table.drop_columns("scores").append_column(name, column)


pq.write_table(table, "plain.parquet")
for codec in ["gzip", "zstd", "lz4", "brotli"]:
    pq.write_table(table, f"{codec}.parquet", compression=codec)
exact = with_scores("Scores", decimal.Decimal, pa.decimal128(12, 3))
pq.write_table(exact, "decimal-bytes.parquet")
pq.write_table(exact, "decimal-integers.parquet", store_decimal_as_integer=True)
pq.write_table(with_scores("scores", np.float16, pa.float16()), "half.parquet")
rounded = with_scores("scores", lambda cp: int(np.float16(cp)), pa.int32())
pq.write_table(rounded, "rounded.parquet")
pq.write_table(with_scores("scores", lambda cp: cp / 100, pa.float64()), "pawns.parquet")
chances = with_scores("scores", lambda cp: 1 / (1 + 10 ** (-cp / 400)), pa.float32())
pq.write_table(chances, "chances.parquet", row_group_size=1)
pq.write_to_dataset(table, "hive/data", partition_cols=["kind"])
for junk in ["hive/data/._0.parquet", "hive/_temporary/0.parquet", "hive/.cache/0.parquet"]:
    Path(junk).parent.mkdir(exist_ok=True)
    Path(junk).write_bytes(b"\0\5\26\7")

AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -"
BACK_RANK = "6k1/5ppp/8/8/8/8/5PPP/3R2K1 w - -"
evaluations = pa.table(
    {
        "fen": [AFTER_E4] * 3 + [BACK_RANK] * 3,
        "line": ["g7g5 d2d4", "c7c5 g1f3", "a7a6", "g1f1 g8f8", "d1d8", "d1d9"],
        "depth": pa.array([30, 30, 9, 40, 40, 40], pa.uint8()),
        "knodes": pa.array([900, 900, 1, 10, 10, 10], pa.int32()),
        "cp": pa.array([160, 25, -50, 600, None, 0], pa.int16()),
        "mate": pa.array([None, None, None, None, 1, None], pa.int8()),
    }
)
pq.write_table(evaluations[:5], "evaluations.parquet")
evaluations[:5].to_pandas().to_parquet("evaluations-pandas.parquet")
exact = evaluations[:5].set_column(4, "cp", evaluations["cp"][:5].cast(pa.decimal128(9, 0)))
pq.write_table(exact, "evaluations-decimal.parquet")
pq.write_table(evaluations, "evaluations-bad.parquet")
pq.write_table(evaluations.take([0, 3, 1, 4]), "evaluations-shuffled.parquet")
puzzles = {
    "PuzzleId": ["a", "#b"],
    "GameId": ["x", "y"],
    "FEN": ["6k1/p4ppp/8/8/8/8/5PPP/3R2K1 b - - 0 1"] * 2,
    "Moves": ["a7a6 d1d8", "a7a5 d1d8"],
    "Rating": pa.array([600, 1900], pa.uint16()),
    "Themes": [["mateIn1", "backRankMate"], None],
}
pq.write_table(pa.table(puzzles), "puzzles.parquet", compression="gzip")
