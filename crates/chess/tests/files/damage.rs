//! Seeded property tests that feed the readers damaged files.

use outply_chess::formats::{Book, Positions};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::samples::{ALL, PGN};
use crate::{file, read, try_read};

/// Text that means something to at least one reader, and bytes that are not UTF-8.
const PIECES: [&[u8]; 26] = [
    b"{",
    b"}",
    b"(",
    b")",
    b"[",
    b"]",
    b"\"",
    b"\\",
    b";",
    b",",
    b"\t",
    b" ",
    b"#",
    b"%",
    b"$",
    b"*",
    b"/",
    b"--",
    b"1-0",
    b"1.",
    b"99999999999999999999",
    b"\0",
    b"\xff",
    b"\xc2\xbd",
    b"K",
    b"",
];

/// Where to cut, how many bytes, and what to put there.
type Edit = (Index, usize, Vec<u8>);

fn edits(piece: impl Strategy<Value = Vec<u8>>) -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((any::<Index>(), 0..6_usize, piece), 1..6)
}

fn within_line() -> impl Strategy<Value = Vec<u8>> {
    select(PIECES.to_vec()).prop_map(<[u8]>::to_vec)
}

fn anything() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![4 => within_line(), 1 => Just(vec![b'\n']), 1 => prop::collection::vec(any::<u8>(), 0..8)]
}

fn damaged(text: impl AsRef<[u8]>, edits: Vec<Edit>) -> Vec<u8> {
    let mut bytes = text.as_ref().to_vec();
    for (at, cut, piece) in edits {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + cut), piece);
    }
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn whatever_is_read_from_a_damaged_file_is_playable(
        (suffix, text) in select(ALL.to_vec()),
        edits in edits(anything()),
    ) {
        let bytes = damaged(text, edits);
        let Ok(reading) = try_read(suffix, &bytes) else { return Ok(()) };
        let lines = bytes.split(|byte| b"\r\n".contains(byte)).count() as u64;
        for problem in &reading.problems {
            prop_assert!((1..=lines).contains(&problem.line), "{problem}");
            prop_assert!(!problem.reason.contains(char::is_control), "{problem}");
        }
        // Replaying checks every move.
        let unfinished = reading.games().any(|game| game.ending().is_none());
        let file = file(suffix, &bytes);
        if unfinished {
            prop_assert!(!Book::sample(file.path(), 2, 0).unwrap().openings.is_empty());
            let start = Positions::open(file.path(), 0).unwrap().next_start().unwrap();
            prop_assert_eq!(start.ending(), None);
        }
    }

    #[test]
    fn damaged_compressed_data_never_panics(edits in edits(anything())) {
        let packed = zstd::encode_all(PGN.repeat(3).as_bytes(), 0).unwrap();
        if let Ok(reading) = try_read(".pgn.zst", damaged(packed, edits)) {
            prop_assert!(reading.games().count() <= 100);
        }
    }

    #[test]
    fn damage_to_one_line_spares_the_other_lines(
        (suffix, text) in select(ALL[1..].to_vec()),
        edits in edits(within_line()),
    ) {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let [before @ .., middle, last] = &lines[..] else { unreachable!() };
        let middle = damaged(middle.trim_end(), edits);
        let bytes = [before.concat().as_bytes(), &middle, b"\n", last.as_bytes()].concat();
        let (reading, sound) = (read(suffix, bytes), read(suffix, text).contents());
        let contents = reading.contents();
        prop_assert_eq!((contents.first(), contents.last()), (sound.first(), sound.last()));
        let commented_out = middle.trim_ascii_start().starts_with(b"#");
        prop_assert_eq!(contents.len() as u64 + reading.skipped, 3 - u64::from(commented_out));
    }

    #[test]
    fn damage_to_one_games_moves_spares_the_other_games(edits in edits(anything())) {
        let movetext = "1. O-O Kd7 2. a8=Q *";
        let (before, after) = PGN.split_once(movetext).unwrap();
        let middle = damaged(movetext, edits);
        let bytes = [before.as_bytes(), &middle, after.as_bytes()].concat();
        let (contents, sound) = (read(".pgn", bytes).contents(), read(".pgn", PGN).contents());
        let is_spared = (contents.first(), contents.last()) == (sound.first(), sound.last());
        prop_assert!(is_spared, "{}", middle.escape_ascii());
    }
}
