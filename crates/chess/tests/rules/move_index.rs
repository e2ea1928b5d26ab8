use std::collections::HashSet;

use outply_chess::{MoveIndex, uci};
use proptest::prelude::*;

use crate::{INITIAL, KIWIPETE, any_game, played, seeded};

#[track_caller]
fn check(fen: &str, text: &str, expected: u32) {
    let game = played(fen, "");
    assert_eq!(game.index(game.parse_uci(text).unwrap()).get(), expected);
}

/// Checkpoints and the protocol depend on these numbers.
#[test]
fn indices_keep_their_documented_values() {
    check(INITIAL, "e2e4", 12 * 64 + 28);
    check(&INITIAL.replace(" w ", " b "), "e7e5", 12 * 64 + 28);
    check(KIWIPETE, "e1g1", 4 * 64 + 6);
    check(&KIWIPETE.replace(" w ", " b "), "e8c8", 4 * 64 + 2);
    check("7k/P7/8/8/8/8/8/K7 w - - 0 1", "a7a8n", 4096);
    check("7k/8/8/8/8/8/7p/K7 b - - 0 1", "h2h1q", 4183);
}

#[test]
fn every_index_names_a_different_move() {
    let moves: HashSet<_> = MoveIndex::all().map(|it| (it.squares(), it.promotion())).collect();
    assert_eq!(moves.len(), 64 * 64 + 22 * 4);
    assert_eq!(MoveIndex::new(4183), MoveIndex::all().last());
    assert_eq!([4184, 65_536, u32::MAX].map(MoveIndex::new), [None; 3]);
}

#[test]
fn all_88_promotions_are_told_apart_for_both_sides() {
    let sides = [
        ["8/PPPPPPPP/8/8/8/8/8/K6k w - - 0 1", "rrnnbbqr/PPPPPPPP/8/8/8/8/k7/2K5 w - - 0 1"],
        ["k6K/8/8/8/8/8/pppppppp/8 b - - 0 1", "2k5/K7/8/8/8/8/pppppppp/RRNNBBQR b - - 0 1"],
    ];
    for fens in sides {
        let mut indices = HashSet::new();
        for game in fens.map(|fen| played(fen, "")) {
            let promotions = game.legal_moves().iter().filter(|it| it.is_promotion());
            indices.extend(promotions.map(|&it| game.index(it).get()));
        }
        assert_eq!(indices, (4096..4184).collect());
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_index_spells_its_move_and_only_legal_indices_find_one(game in any_game()) {
        for &legal in game.legal_moves() {
            let index = game.index(legal);
            let (from, to) = index.squares();
            let [from, to] = [from, to].map(|it| game.turn().fold_wb(it, it.flip_vertical()));
            let piece: String = index.promotion().map(|role| role.char()).into_iter().collect();
            prop_assert_eq!(format!("{from}{to}{piece}"), uci(legal));
            prop_assert_eq!(game.legal_move(index), Some(legal));
        }
        let found = MoveIndex::all().filter_map(|index| game.legal_move(index));
        prop_assert_eq!(found.count(), game.legal_moves().len());
    }
}
