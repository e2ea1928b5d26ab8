"""Replays a match's PGN with python-chess. Prints a player's wins, draws and losses."""

import sys

import chess.pgn

REASONS = {
    "checkmate": chess.Board.is_checkmate,
    "stalemate": chess.Board.is_stalemate,
    "insufficient material": chess.Board.is_insufficient_material,
    "fifty-move rule": lambda board: board.halfmove_clock == 100,
    "threefold repetition": lambda board: board.is_repetition(3),
}

counts = [0, 0, 0]
with open(sys.argv[1]) as file:
    while game := chess.pgn.read_game(file):
        assert not game.errors, game.errors
        board = game.board()
        for move in game.mainline_moves():
            assert not any(holds(board) for holds in REASONS.values()), "play went on after the end"
            board.push(move)
        reason = " ".join(game.end().comments[0].split())
        assert reason == "ply cap" or REASONS[reason](board), reason
        assert game.headers["Result"] == (board.result() if board.is_checkmate() else "1/2-1/2")
        is_to_move = board.turn == (game.headers["White"] == sys.argv[2])
        counts[2 * is_to_move if board.is_checkmate() else 1] += 1
print(*counts)
