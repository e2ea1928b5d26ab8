//! Writing games as PGN.

use std::io::{self, Write};

use shakmaty::san::SanPlus;
use shakmaty::{Color, Outcome, Position};

use crate::Game;

const COLUMNS: usize = 79;
/// The tags that every game has, in the standard's order, with their values for "unknown".
const ROSTER: [(&str, &str); 6] = [
    ("Event", "?"),
    ("Site", "?"),
    ("Date", "????.??.??"),
    ("Round", "?"),
    ("White", "?"),
    ("Black", "?"),
];
/// Tags that follow from the game, so that they cannot contradict it.
const DERIVED: [&str; 4] = ["Result", "SetUp", "FEN", "PlyCount"];

/// Writes games in PGN's export format. Whatever a tag or a reason holds, it stays text.
///
/// ```
/// use outply_chess::formats::PgnWriter;
/// use outply_chess::{Game, shakmaty::{KnownOutcome, Outcome}};
///
/// let mut game = Game::new();
/// game.play_uci("e2e4")?;
/// let mut writer = PgnWriter::new(Vec::new());
/// let tags = [("White", "a \"quoted\" name"), ("Termination", "adjudication")];
/// writer.write(&game, &tags, Outcome::Known(KnownOutcome::Draw), Some("ply cap"))?;
/// assert!(writer.finish()?.ends_with(b"1. e4 {ply cap} 1/2-1/2\n\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PgnWriter<W> {
    out: W,
}

impl<W: Write> PgnWriter<W> {
    /// A writer that hands each game to `out` in one piece.
    pub fn new(out: W) -> Self {
        Self { out }
    }

    /// Writes one game, with `reason` as a comment before the result.
    ///
    /// Missing tags of the standard roster are written as unknown. `Result`, `SetUp`, `FEN` and
    /// `PlyCount` come from `game` and `result`; naming one in `tags` is an error, as is a name that
    /// PGN does not allow.
    pub fn write(
        &mut self,
        game: &Game,
        tags: &[(&str, &str)],
        result: Outcome,
        reason: Option<&str>,
    ) -> io::Result<()> {
        if let Some((name, _)) = tags.iter().find(|(name, _)| !is_free_tag(name)) {
            let message = format!("{name:?} cannot be given as a PGN tag");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let text = tag_section(game, tags, result) + "\n" + &movetext(game, result, reason);
        self.out.write_all(text.as_bytes())
    }

    /// Flushes, and gives the output back.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.flush()?;
        Ok(self.out)
    }
}

fn is_free_tag(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !DERIVED.iter().any(|derived| derived.eq_ignore_ascii_case(name))
}

fn tag_section(game: &Game, tags: &[(&str, &str)], result: Outcome) -> String {
    let mut text = String::new();
    let mut add = |name: &str, value: &str| {
        let value = one_line(value).replace('\\', "\\\\").replace('"', "\\\"");
        text += &format!("[{name} \"{value}\"]\n");
    };
    for (name, unknown) in ROSTER {
        add(name, tags.iter().find(|tag| tag.0 == name).map_or(unknown, |tag| tag.1));
    }
    add("Result", result.as_str());
    let start = game.start_fen();
    if start != Game::new().start_fen() {
        add("SetUp", "1");
        add("FEN", &start);
    }
    for (name, value) in tags {
        if !ROSTER.iter().any(|standard| standard.0 == *name) {
            add(name, value);
        }
    }
    add("PlyCount", &game.moves().len().to_string());
    text
}

fn movetext(game: &Game, result: Outcome, reason: Option<&str>) -> String {
    let mut position = game.start().clone();
    let mut pieces = Vec::new();
    for &played in game.moves() {
        let (turn, number) = (position.turn(), position.fullmoves());
        let san = SanPlus::from_move_and_play_unchecked(&mut position, played);
        pieces.push(match turn {
            Color::White => format!("{number}. {san}"),
            Color::Black if pieces.is_empty() => format!("{number}... {san}"),
            Color::Black => san.to_string(),
        });
    }
    // A comment has no escapes, and is never wrapped: `%` or `[` means something at a line's start.
    let comment = |text| format!("{{{}}}", one_line(text).replace('{', "(").replace('}', ")"));
    pieces.extend(reason.map(comment));
    pieces.push(result.to_string());

    let mut text = String::new();
    let mut line_start = 0;
    for piece in pieces {
        if !text.is_empty() {
            let fits = text.len() - line_start + 1 + piece.len() <= COLUMNS;
            text.push(if fits { ' ' } else { '\n' });
            line_start = if fits { line_start } else { text.len() };
        }
        text += &piece;
    }
    text + "\n\n"
}

fn one_line(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || "\u{2028}\u{2029}".contains(letter), " ")
}
