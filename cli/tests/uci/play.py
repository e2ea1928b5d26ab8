"""Plays whole games against a UCI engine through python-chess, which checks every move.

Usage: play.py ENGINE [ARGUMENT...]. Prints how each game ended.
"""

import logging
import random
import sys

import chess
import chess.engine

VALUES = {chess.PAWN: 100, chess.KNIGHT: 300, chess.BISHOP: 300, chess.ROOK: 500, chess.QUEEN: 900}
STARTS = [
    chess.STARTING_FEN,
    "r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1",
    "4k3/1P4P1/8/2pP4/8/8/1p4p1/4K3 w - c6 0 2",
]


class Complaints(logging.Handler):
    """python-chess only logs what it cannot parse."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def ending(board: chess.Board) -> chess.Outcome | None:
    if board.is_game_over() or board.is_repetition(3) or board.is_fifty_moves():
        return board.outcome(claim_draw=True)
    return None


def expected_score(board: chess.Board, mover: chess.Color) -> chess.engine.Score:
    if ending(board):
        return chess.engine.Mate(1) if board.is_checkmate() else chess.engine.Cp(0)
    return chess.engine.Cp(
        sum(
            value * (len(board.pieces(piece, mover)) - len(board.pieces(piece, not mover)))
            for piece, value in VALUES.items()
        )
    )


def play(
    engine: chess.engine.SimpleEngine, fen: str, colour: chess.Color, seed: int
) -> chess.Outcome:
    board, rng = chess.Board(fen), random.Random(seed)
    limit = chess.engine.Limit(white_clock=60, black_clock=60, white_inc=1, black_inc=1)
    predicted = None
    while not (outcome := ending(board)):
        if board.turn == colour:
            result = engine.play(board, limit, game=seed, ponder=True, info=chess.engine.INFO_ALL)
            assert result.move is not None and result.move in board.legal_moves, result
            board.push(result.move)
            assert result.info["score"].pov(colour) == expected_score(board, colour), board
            predicted = result.ponder
        elif predicted and rng.random() < 0.3:
            board.push(predicted)
        else:
            board.push(rng.choice(list(board.legal_moves)))
    return outcome


def main() -> None:
    complaints = Complaints()
    logging.getLogger("chess.engine").addHandler(complaints)
    with chess.engine.SimpleEngine.popen_uci(sys.argv[1:], timeout=120) as engine:
        engine.configure({"Temperature": 0.5, "Seed": 3, "Move Overhead": 100, "Hash": 512})
        for seed, fen in enumerate(STARTS):
            for colour in chess.COLORS:
                print(play(engine, fen, colour, 2 * seed + colour).termination.name)

        lines = engine.analyse(chess.Board(), chess.engine.Limit(depth=20), multipv=50)
        assert {line["pv"][0] for line in lines} == set(chess.Board().legal_moves)
        only = chess.Move.from_uci("h2h3")
        with engine.analysis(chess.Board(), root_moves=[only]) as analysis:
            analysis.stop()
            assert analysis.wait().move == only
        mated = chess.Board("7k/6Q1/6K1/8/8/8/8/8 b - - 0 1")
        assert engine.play(mated, chess.engine.Limit(nodes=1)).move is None
    assert not complaints.messages, complaints.messages


if __name__ == "__main__":
    main()
