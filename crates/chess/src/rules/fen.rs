//! Reading a FEN into a position that is safe to hand to an engine.

use shakmaty::fen::Fen;
use shakmaty::{
    CastlingMode, Chess, Color, FromSetup, PositionError, PositionErrorKinds, Role, Setup, Square,
};

/// Why a FEN does not describe a position of standard chess.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FenError(String);

/// For text that is no FEN at all.
fn syntax_error(cause: impl std::fmt::Display) -> FenError {
    FenError(format!(
        "{cause}; a FEN looks like `rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1`"
    ))
}

/// Parses a FEN of four to six fields.
///
/// Stockfish crashes on a missing king or on castling rights without a rook, so every position that
/// enters the program comes through here. An en passant square that no pawn move could have left is
/// dropped, since it changes no legal move. Composed checks that no move could have given are kept.
pub fn parse_fen(text: &str) -> Result<Chess, FenError> {
    let fields: Vec<&str> = text.split_whitespace().collect();
    let fen = Fen::from_ascii(fields.join(" ").as_bytes()).map_err(syntax_error)?;
    // Filling in defaults would let a FEN that was cut short pass as another position.
    let needed = ["the board", "the side to move", "the castling field", "the en passant field"];
    if let Some(missing) = needed.get(fields.len()) {
        return Err(syntax_error(format!("{missing} is missing")));
    }
    let setup = fen.into_setup();
    if setup.pockets.is_some() || setup.remaining_checks.is_some() {
        return Err(FenError("this is a variant's position, not standard chess".into()));
    }
    Chess::from_setup(setup.clone(), CastlingMode::Standard)
        .or_else(PositionError::ignore_invalid_ep_square)
        .or_else(PositionError::ignore_impossible_check)
        .map_err(|error| FenError(explain(error.kinds(), &setup)))
}

fn explain(kinds: PositionErrorKinds, setup: &Setup) -> String {
    use PositionErrorKinds as Kind;
    let causes = [
        (Kind::EMPTY_BOARD, "the board is empty"),
        (Kind::MISSING_KING, "a king is missing; each side needs one"),
        (Kind::TOO_MANY_KINGS, "a side has more than one king"),
        (Kind::PAWNS_ON_BACKRANK, "a pawn stands on the first or last rank"),
        (Kind::OPPOSITE_CHECK, "the side that is not to move is in check; check whose turn it is"),
        (Kind::TOO_MUCH_MATERIAL, "a side has more pieces than promotions could give"),
    ];
    match causes.iter().find(|(kind, _)| kinds.contains(*kind)) {
        Some((_, cause)) => (*cause).into(),
        None if kinds.contains(Kind::INVALID_CASTLING_RIGHTS) => explain_castling(setup),
        None => "the position is not one of standard chess".into(),
    }
}

fn explain_castling(setup: &Setup) -> String {
    let rights = [
        ('K', Color::White, Square::H1, Square::E1),
        ('Q', Color::White, Square::A1, Square::E1),
        ('k', Color::Black, Square::H8, Square::E8),
        ('q', Color::Black, Square::A8, Square::E8),
    ];
    for (letter, colour, rook, king) in rights {
        for (role, name, square) in [(Role::Rook, "rook", rook), (Role::King, "king", king)] {
            if setup.castling_rights.contains(rook)
                && setup.board.piece_at(square) != Some(role.of(colour))
            {
                return format!(
                    "castling right {letter}, but no {name} on {square}; remove the right"
                );
            }
        }
    }
    "a castling right names a rook that is not in its corner; Chess960 is not supported".into()
}
