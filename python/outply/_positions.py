"""Positions of python-chess, as the Rust core takes them."""

import chess

Position = str | chess.Board


def as_board(position: Position) -> chess.Board:
    return chess.Board(position) if isinstance(position, str) else position


def request(position: Position, *, whole_game: bool) -> tuple[str, list[str], list[str]]:
    """A FEN, the moves from it to the position, and the legal moves there.

    The history does not go back past a null move or an edit, nor unless `whole_game` past the last
    capture or pawn move.
    """
    board = as_board(position)
    legal = [move.uci() for move in board.legal_moves]
    start, moves = board.copy(stack=whole_game or board.halfmove_clock), []
    while start.move_stack and start.peek():
        moves.append(start.pop())
    fen = start.fen()
    for move in reversed(moves):
        start.push(move)
    if start != board:
        return board.fen(), [], legal
    return fen, [move.uci() for move in reversed(moves)], legal
