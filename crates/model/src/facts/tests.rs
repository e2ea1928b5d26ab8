use std::collections::BTreeMap;

use outply_chess::shakmaty::{Bitboard, Chess, Position, Square};
use outply_chess::{Game, Openings};

use super::board::{Board, KING, KNIGHT, MOVER, OPPONENT, PAWN, QUEEN, ROOK};
use super::moves::move_rows;
use super::pieces::piece_rows;
use super::table::{
    CAPTURE, CONTEST, DEFLECTION, ENDING, ESCORT, NONE, PRESSURE, REPLIES, Row, SHELTER, SPECIAL,
    Special, X_RAY,
};
use super::tactics::{Check, Tactics};
use super::whole::whole_rows;
use super::*;
use crate::Example;

/// The position with White as the mover. Its king must be on the right half.
fn tactics(fen: &str) -> Tactics {
    let game = Game::from_fen(fen).unwrap();
    Tactics::new(Board::new(game.position(), View::of(game.position())))
}

/// How often each row is summed for a move.
fn rows_after(game: &Game, text: &str) -> BTreeMap<Row, i32> {
    let features = Features::new(VERSION, &[Example::after(game, game.parse_uci(text).unwrap())]);
    let (shared, mut moves) = features.positions().next().unwrap();
    let changes = moves.next().unwrap();
    let mut counts = BTreeMap::new();
    for (rows, sign) in [(shared, 1), (changes.added, 1), (changes.removed, -1)] {
        rows.iter().for_each(|&row| *counts.entry(row).or_default() += sign);
    }
    counts.retain(|_, count| *count != 0);
    counts
}

fn has(fen: &str, text: &str, row: Row) -> bool {
    rows_after(&Game::from_fen(fen).unwrap(), text).contains_key(&row)
}

/// Positions of games that are played to their end by a fixed, arbitrary rule, and two crowded ones.
fn varied_games() -> Vec<Game> {
    let crowded = [
        "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1",
        "r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 0 1",
    ];
    let mut games = Vec::from(crowded.map(|fen| Game::from_fen(fen).unwrap()));
    for mut game in Openings::new(1).take(8) {
        while game.ending().is_none() && game.moves().len() < 200 {
            games.push(game.clone());
            game.play(game.legal_moves()[game.key() as usize % game.legal_moves().len()]);
        }
    }
    games
}

fn after(game: &Game, played: outply_chess::shakmaty::Move) -> Chess {
    game.position().clone().play(played).unwrap()
}

#[test]
fn the_changes_of_a_move_add_up_to_the_facts_of_the_position_that_it_leaves() {
    for game in varied_games().iter() {
        let view = View::of(game.position());
        let before = Tactics::new(Board::new(game.position(), view));
        for &played in game.legal_moves() {
            let position = after(game, played);
            let tactics = Tactics::new(Board::new(&position, view));
            let mut rows: Vec<Row> = whole_rows(&tactics).concat();
            piece_rows(&tactics, Bitboard::FULL, |_, own| rows.extend(own));
            let candidate = (played, game.facts(played).repeats);
            move_rows(candidate, view, [&before, &tactics], &position, &mut rows);
            let mut expected = BTreeMap::new();
            for row in rows.into_iter().filter(|&row| row != NONE) {
                *expected.entry(row).or_default() += 1;
            }
            assert_eq!(rows_after(game, &outply_chess::uci(played)), expected, "{}", game.fen());
        }
    }
}

#[test]
fn checks_flights_and_stalemates_are_those_of_the_move_generator() {
    let stalemates = SPECIAL.row([Special::Stalemates as usize]);
    let mut games = varied_games();
    games.push(Game::from_fen("7k/8/8/p5Q1/P7/8/8/4K3 w - - 0 1").unwrap());
    // The bishop is pinned, so it has squares to attack and no move.
    games.push(Game::from_fen("6bk/8/7K/8/8/8/8/R7 w - - 0 1").unwrap());
    for game in &games {
        let view = View::of(game.position());
        for &played in game.legal_moves() {
            let position = after(game, played);
            let tactics = Tactics::new(Board::new(&position, view));
            let steps = position.legal_moves().into_iter().filter(|reply| {
                reply.role() == outply_chess::shakmaty::Role::King && !reply.is_castle()
            });
            let case = format!("{played} in {}", game.fen());
            assert_eq!(
                tactics.flights(OPPONENT),
                steps.map(|m| view.square(m.to())).collect(),
                "{case}"
            );
            assert_eq!(tactics.is_in_check(OPPONENT), position.is_check(), "{case}");
            let rows = rows_after(game, &outply_chess::uci(played));
            assert_eq!(rows.contains_key(&stalemates), position.is_stalemate(), "{case}");
        }
    }
}

#[test]
fn colour_and_mirror_image_change_no_fact() {
    let alike = [
        ("1n2k3/P7/8/3pP3/1b6/8/3N4/4K2R w - d6 0 1", "a7b8q"),
        ("3k2n1/7P/8/3Pp3/6b1/8/4N3/R2K4 w - e6 0 1", "h7g8q"),
        ("4k2r/3n4/8/1B6/3Pp3/8/p7/1N2K3 b - d3 0 1", "a2b1q"),
    ];
    let rows = alike.map(|(fen, text)| rows_after(&Game::from_fen(fen).unwrap(), text));
    assert!(rows[0] == rows[1] && rows[0] == rows[2]);
}

#[test]
fn attackers_are_counted_through_batteries_and_pinned_pieces_do_not_defend() {
    // Both rooks bear on d5. The knight would defend it, but the bishop pins it.
    let found = tactics("7k/8/5n2/3p4/8/8/1B1R4/3R2K1 w - - 0 1");
    let [white, black] = &found.attacks;
    assert_eq!((white.least(Square::D5), white.number(Square::D5)), (1 + ROOK, 2));
    assert_eq!((black.least(Square::D5), black.number(Square::D5)), (0, 0));
    // The knight comes first, and both are undefended.
    assert_eq!(found.sides[OPPONENT].threats, [1 + KNIGHT * 5, 1 + PAWN * 5]);
    assert_eq!(found.sides[MOVER].threats, [0, 0]);
}

#[test]
fn a_check_is_ranked_by_the_answers_that_it_would_leave() {
    for (fen, expected) in [
        ("6k1/5ppp/8/8/8/8/8/R5K1 w - - 0 1", Check::Unanswerable),
        ("6k1/5pp1/7p/8/8/8/8/R5K1 w - - 0 1", Check::OneFlight),
        ("6k1/4bppp/8/8/8/8/8/R5K1 w - - 0 1", Check::OnlyBlock),
        ("2r3k1/5ppp/8/8/8/8/8/3R2K1 w - - 0 1", Check::OnlyCapturable),
        ("2r3k1/5ppp/8/8/8/8/3R4/3R2K1 w - - 0 1", Check::OnlyExchangeable),
        ("6k1/5ppp/8/8/8/8/8/N5K1 w - - 0 1", Check::None),
    ] {
        assert!(tactics(fen).sides[MOVER].best_check == expected, "{fen}");
    }
}

#[test]
fn a_fork_needs_a_safe_square() {
    assert_eq!(tactics("q3k3/8/8/3N4/8/8/8/6K1 w - - 0 1").sides[MOVER].best_fork, 3);
    assert_eq!(tactics("r3k3/8/8/3N4/8/8/8/6K1 w - - 0 1").sides[MOVER].best_fork, 2);
    assert_eq!(tactics("r2bk3/8/8/3N4/8/8/8/6K1 w - - 0 1").sides[MOVER].best_fork, 0);
}

#[test]
fn mates_pins_deflections_and_repetitions_have_their_rows() {
    assert!(has("6k1/5ppp/8/8/8/8/8/R5K1 w - - 0 1", "a1a8", REPLIES.row([0, 0, 0])));
    // The rook pins the defended queen to the king.
    let pin = X_RAY.row([1, 6 + QUEEN, KING, 1, 1]);
    assert!(has("4k3/4q3/8/8/8/8/5K2/R7 w - - 0 1", "a1e1", pin));
    // Only the rook can take the queen, and only it guards against mate on e8.
    let deflects = DEFLECTION.row([ROOK, 2 * (1 + KING) - 1, 0, 0, 0]);
    assert!(has("2r3k1/5ppp/8/2n5/8/8/5Q2/4R1K1 w - - 0 1", "f2c5", deflects));

    let (mut game, repeats) = (Game::new(), SPECIAL.row([Special::Repeats as usize]));
    ["g1f3", "g8f6", "f3g1"].into_iter().for_each(|text| game.play_uci(text).unwrap());
    assert!(rows_after(&game, "f6g8").contains_key(&repeats));
    assert!(!rows_after(&game, "f6h5").contains_key(&repeats));
}

#[test]
fn an_attacked_piece_and_a_coming_skewer_have_their_rows() {
    // The knight could take the pawn with check, and would attack the rook. Only the queen defends it.
    let fork = "r2qk3/2p5/8/8/8/2N5/8/6K1 w - - 0 1";
    assert!(has(fork, "c3d5", CAPTURE.row([OPPONENT, PAWN, KNIGHT, 1, 1, 1, 1 + ROOK])));
    assert!(has(fork, "c3d5", CONTEST.row([OPPONENT, PAWN, 0b00010, 0b01000])));
    // From h1 the rook could go to h7, and skewer the queen through the king.
    let skewer = "8/q3k3/8/8/8/8/6K1/5R2 w - - 0 1";
    assert!(has(skewer, "f1h1", PRESSURE.row([MOVER, 2, 0, 0, 0, 0])));
    // This rook could capture the queen on the king's file, which is no pin. It has no safe square to attack her from.
    assert!(has("4k3/8/8/R3q3/8/8/8/7K w - - 0 1", "h1g1", PRESSURE.row([MOVER, 0, 0, 0, 0, 0])));
}

#[test]
fn an_earlier_version_has_the_same_facts_less_the_later_ones() {
    for game in varied_games() {
        let [old, new] = [1, VERSION].map(|version| {
            let features = Features::new(version, &[Example::legal(&game)]);
            let (shared, moves) = features.positions().next().unwrap();
            let changes = moves.flat_map(|each| [each.added, each.removed].concat());
            shared.iter().copied().chain(changes).map(usize::from).collect::<Vec<_>>()
        });
        assert!(new.len() > old.len());
        assert_eq!(old, Vec::from_iter(new.into_iter().filter(|&row| row < rows(1))));
    }
}

#[test]
fn shelters_passed_pawns_and_endings_have_their_rows() {
    let fen = "2b3k1/5p2/6p1/3P4/8/7P/5PP1/2B3K1 w - - 0 1";
    assert!(has(fen, "h3h4", SHELTER.row([MOVER, 1, 2, 0, 0, 0])));
    assert!(has(fen, "h3h4", SHELTER.row([OPPONENT, 1, 3, 1, 0, 0])));
    assert!(has(fen, "h3h4", ESCORT.row([MOVER, 3, 5, 3, 1])));
    assert!(has(fen, "h3h4", ENDING.row([2, 2, 1, 4])));
}
