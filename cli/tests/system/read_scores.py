"""Checks a run's scores with python-chess, and prints how many rows each library finds."""

import importlib
import json
import sys

import chess
import outply

run, *libraries = sys.argv[1:]
table = outply.scores(run)
for row in table.sample(500, random_state=0).itertuples():
    board = chess.Board(row.history_fen)
    for move in row.history:
        board.push_uci(move)
    assert board.fen() == row.fen and row.engine.startswith("Stockfish")
    legal = {move.uci() for move in board.legal_moves}
    assert set(row.moves) <= legal and len(row.moves) == len(row.scores)
    if row.kind == "group":
        assert len(row.probabilities) == len(row.moves) and 0 < sum(row.probabilities) < 1.001
        assert row.policy_version > 0
    else:
        assert set(row.moves) == legal and len(row.probabilities) == 0
table.to_parquet("rewritten.parquet")

found = {"rows": len(table), **table.kind.value_counts().to_dict()}
found["depths"] = {kind: sorted(map(int, set(rows.depth))) for kind, rows in table.groupby("kind")}
if libraries:
    polars, duckdb = map(importlib.import_module, libraries)
    found["polars"] = len(polars.read_parquet(f"{run}/scores"))
    query = f"select count(*) from '{run}/scores/*.parquet' where len(moves) = len(scores)"
    found["duckdb"] = duckdb.sql(query).fetchall()[0][0]
print(json.dumps(found))
