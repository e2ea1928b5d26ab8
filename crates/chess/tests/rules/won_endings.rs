use std::collections::HashSet;

use outply_chess::shakmaty::{Bitboard, Position, Square};
use outply_chess::{Game, WonEndings, king_room};

#[test]
fn won_endings_are_seeded_varied_and_unfinished_with_the_stronger_side_to_move() {
    let fens = |seed| WonEndings::new(seed).take(500).map(|game| game.fen()).collect::<Vec<_>>();
    assert_eq!(fens(1), fens(1));
    assert!(fens(1).into_iter().chain(fens(2)).collect::<HashSet<_>>().len() > 980);
    for fen in fens(1) {
        let game = Game::from_fen(&fen).unwrap();
        let (position, board) = (game.position(), game.position().board());
        let officers = board.occupied() & !board.pawns() & !board.kings();
        assert!(officers.any() && officers.is_subset(position.us()), "{fen}");
        assert_eq!(game.ending(), None, "{fen}");
    }
}

#[test]
fn a_kings_room_ends_at_closed_squares_and_at_the_edges() {
    let walls = Bitboard::from(Square::F1.file()) | Bitboard::from(Square::A3.rank());
    assert_eq!(king_room(Square::H1, !walls).count(), 4);
    assert_eq!(king_room(Square::A8, !walls).count(), 25);
    assert_eq!(king_room(Square::D4, Bitboard::EMPTY), Square::D4.into());
}
