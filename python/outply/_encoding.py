"""What the network sees of a position and its moves. It mirrors crates/model/src/encoding.rs."""

import chess
import torch

PLANES = 32
FACTS = 6
_PROMOTIONS = (chess.KNIGHT, chess.BISHOP, chess.ROOK, chess.QUEEN)


def _view(board: chess.Board, square: chess.Square) -> int:
    """A square as the side to move sees it."""
    return square if board.turn == chess.WHITE else chess.square_mirror(square)


def _side(board: chess.Board, colour: chess.Color) -> list[int]:
    pieces = [board.pieces_mask(kind, colour) for kind in chess.PIECE_TYPES]
    attacks = [0] * len(pieces)
    once = twice = pinned = 0
    for kind, mask in enumerate(pieces):
        for square in chess.SquareSet(mask):
            attacked = board.attacks_mask(square)
            attacks[kind] |= attacked
            twice |= once & attacked
            once |= attacked
            pinned |= board.is_pinned(colour, square) << square
    return [*pieces, *attacks, once, twice, pinned]


def squares(board: chess.Board) -> torch.Tensor:
    """The planes of each square, `[64, PLANES]`."""
    passed = board.ep_square if board.has_legal_en_passant() else None
    planes = [
        *_side(board, board.turn),
        *_side(board, not board.turn),
        board.clean_castling_rights(),
        0 if passed is None else 1 << passed,
    ]
    rows = [[plane >> _view(board, square) & 1 for plane in planes] for square in chess.SQUARES]
    return torch.tensor(rows, dtype=torch.float32)


def moves(board: chess.Board, legal: list[chess.Move]) -> tuple[torch.Tensor, torch.Tensor]:
    """Each move's `from * 64 + to`, `[moves]`, and its facts, `[moves, FACTS]`."""
    board = board.copy()
    from_to = [64 * _view(board, move.from_square) + _view(board, move.to_square) for move in legal]
    facts = []
    for move in legal:
        board.push(move)
        promotes = [move.promotion == kind for kind in _PROMOTIONS]
        facts.append([*promotes, board.is_repetition(2), board.is_check()])
        board.pop()
    return torch.tensor(from_to), torch.tensor(facts, dtype=torch.float32)


def _spread(board: chess.Board, masks: list[int]) -> torch.Tensor:
    rows = [[mask >> _view(board, square) & 1 for square in chess.SQUARES] for mask in masks]
    return torch.tensor(rows, dtype=torch.float32)


def lines(board: chess.Board, legal: list[chess.Move]) -> tuple[torch.Tensor, torch.Tensor]:
    """What each square's piece attacks, `[64, 64]`, and what each move's would, `[moves, 64]`."""
    attacks = [board.attacks_mask(_view(board, square)) for square in chess.SQUARES]
    reach = []
    for move in legal:
        after = board.copy(stack=False)
        piece = after.remove_piece_at(move.from_square)
        assert piece
        moved = chess.Piece(move.promotion or piece.piece_type, piece.color)
        after.set_piece_at(move.to_square, moved)
        reach.append(after.attacks_mask(move.to_square))
    return _spread(board, attacks), _spread(board, reach)
