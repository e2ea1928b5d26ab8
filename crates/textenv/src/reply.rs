//! Finding the move in what a model wrote.
//!
//! The most explicit form that names any move decides. If it names several the reply is ambiguous, even
//! when only one is legal: listing guesses must not be a way to find a legal move.

use std::sync::LazyLock;

use outply_formats::read_move;
use outply_game::Game;
use outply_game::shakmaty::{Move, Role, Square};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// The most bytes of a reply.
pub const MAX_REPLY: usize = 1 << 20;

/// Why a reply gave no move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Illegal {
    /// It names one move, which cannot be played.
    NotLegal,
    /// It names several.
    Ambiguous,
    /// It names none.
    NoMove,
    /// The token limit ended it.
    CutOff,
    /// It is longer than [`MAX_REPLY`].
    TooLong,
}

macro_rules! patterns {
    ($($name:ident = $pattern:expr;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("it is a constant"));)*
    };
}

patterns! {
    MOVE = r"(?x)
        (?-u:\b) (?: [O0o]-[O0o](?:-[O0o])?
           | (?i:[a-h][1-8][-x]?[a-h][1-8](?:=?[qrbn])?)
           | [KQRBNPkqrn][a-h]?[1-8]?[-x]?[a-h][1-8]
           | b[a-h][1-8]
           | (?:[a-h]x)?[a-h][1-8](?:=?[QRBN]|=[qrbn])?
        ) (?-u:\b)";
    THOUGHT_END = r"(?i)</(?:think|thinking|reasoning)>";
    THOUGHT_START = r"(?i)<(?:think|thinking|reasoning)>";
    SQUARE_TO_SQUARE = r"(?i)(?:\b(?:pawn|knight|bishop|rook|queen|king) (?:from |on )?)?\b([a-h][1-8]) ?(?:to|->|→) ?([a-h][1-8])\b";
    PIECE_TO_SQUARE = r"(?i-u)\b(pawn|knight|bishop|rook|queen|king) (?:to|takes(?: on)?|captures(?: on)?) ([a-h][1-8])\b";
    CASTLES = r"(?i)\bcastl(?:es?|ing) (?:on the )?(king|queen|short|long)(?:[- ]?side)?\b";
    MOVE_TAG = r"(?is)<move>([^<]*)</move>";
    OTHER_TAG = r"(?is)<(?:answer|final_answer|uci_move|best_move)>([^<]*)</|\\boxed\{([^}]*)\}";
    FINAL_LABEL = r"(?i)\bfinal (?:answer|move|choice)(?: is)?[\s:*_`]*([^\n]*)";
    LABEL = r#"(?i)(?:\b(?:move|answer)["*_]*(?::| is)|\bI(?:['’]ll| will| would|['’]d)? (?:play|choose|go with))[\s:*_`"]*([^\n]*)"#;
    SOLE_MOVE = r"^[\s\d.*_`#>\-]*(\S+?)[\s.!*_`]*$";
    EMPHASIS = r"\*\*([^*\n]+)\*\*|`([^`\n]+)`|\[([^\]\n]+)\]";
    NUMBERING = r"^[\d. ]*$";
    ALTERNATIVE = r"^[+#!?*_`]*(?:,? or |\s*/\s*|, )[*_`]*$";
    NAMES_A_SQUARE = r"(?i)(?:\b(?:on|at|to|from|of|the|my|your|their|control\w*|attack\w*|defend\w*|protect\w*|eye\w*|target\w*|cover\w*|support\w*) (?:[a-h][1-8](?:,| and|, and) )*)$";
}

/// Reads the one legal move that a reply names.
pub fn read_reply(game: &Game, reply: &str) -> Result<Move, Illegal> {
    if reply.len() > MAX_REPLY {
        return Err(Illegal::TooLong);
    }
    let answer = THOUGHT_END.split(reply).last().unwrap_or_default();
    let text = in_notation(THOUGHT_START.split(answer).next().unwrap_or_default());
    let forms: [&dyn Fn() -> Vec<String>; 7] = [
        &|| captured(&MOVE_TAG, &text).flat_map(in_prose).collect(),
        &|| captured(&OTHER_TAG, &text).flat_map(in_prose).collect(),
        &|| captured(&FINAL_LABEL, &text).flat_map(leading).collect(),
        &|| last_line(&text).into_iter().collect(),
        &|| captured(&LABEL, &text).flat_map(leading).collect(),
        &|| captured(&EMPHASIS, &text).flat_map(leading).collect(),
        &|| in_prose(&text),
    ];
    let mut named =
        forms.iter().map(|form| form()).find(|named| !named.is_empty()).ok_or(Illegal::NoMove)?;
    named.dedup();
    let first = resolve(game, &named[0]);
    let agrees = |word: &String| first.is_ok() && resolve(game, word) == first;
    if named[1..].iter().all(agrees) { first } else { Err(Illegal::Ambiguous) }
}

fn resolve(game: &Game, word: &str) -> Result<Move, Illegal> {
    if let Some(square) = word.strip_prefix('P').and_then(|rest| rest.parse::<Square>().ok()) {
        let fits = |each: &&Move| each.role() == Role::Pawn && each.to() == square;
        return match game.legal_moves().iter().filter(fits).collect::<Vec<_>>()[..] {
            [&only] => Ok(only),
            [] => Err(Illegal::NotLegal),
            _ => Err(Illegal::Ambiguous),
        };
    }
    let capitalised = word[..1].to_ascii_uppercase() + &word[1..];
    // `bxc3` is the pawn's if a pawn can, as the standard says.
    read_move(game.position(), word).or_else(|_| read_move(game.position(), &capitalised)).map_err(
        |why| {
            if why.contains("is ambiguous") { Illegal::Ambiguous } else { Illegal::NotLegal }
        },
    )
}

/// Rewrites moves that are spelt out in words or figurines.
fn in_notation(text: &str) -> String {
    let letters = text.chars().filter_map(|each| match each {
        '♔' | '♚' => Some('K'),
        '♕' | '♛' => Some('Q'),
        '♖' | '♜' => Some('R'),
        '♗' | '♝' => Some('B'),
        '♘' | '♞' => Some('N'),
        '♙' | '♟' => None,
        '–' | '‑' => Some('-'),
        '×' => Some('x'),
        other => Some(other),
    });
    let text = letters.collect::<String>().replace("\\text{", "");
    let text = SQUARE_TO_SQUARE.replace_all(&text, "$1$2");
    let text = PIECE_TO_SQUARE.replace_all(&text, |found: &Captures| {
        let piece = found[1].to_ascii_lowercase();
        let letter = match &*piece {
            "knight" => "N",
            other => &other[..1],
        };
        letter.to_ascii_uppercase() + &found[2].to_ascii_lowercase()
    });
    let is_long = |found: &Captures| found[1].starts_with(['q', 'Q', 'l', 'L']);
    CASTLES
        .replace_all(&text, |found: &Captures| if is_long(found) { "O-O-O" } else { "O-O" })
        .into()
}

fn captured<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = &'a str> {
    pattern
        .captures_iter(text)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
}

/// The move that a text begins with, and any that are offered as its alternatives.
fn leading(text: &str) -> Vec<String> {
    let mut end = 0;
    let follows = |found: &regex::Match| {
        let between = &text[std::mem::replace(&mut end, found.end())..found.start()];
        if between.len() == found.start() {
            NUMBERING.is_match(between)
        } else {
            ALTERNATIVE.is_match(between)
        }
    };
    MOVE.find_iter(text).take_while(follows).map(|found| found.as_str().into()).collect()
}

/// A last line that is only a move, unless it ends a list of them.
fn last_line(text: &str) -> Option<String> {
    let sole = |line: &str| {
        let word = SOLE_MOVE.captures(line)?.get(1)?.as_str().trim_end_matches(['+', '#', '?']);
        MOVE.find(word).filter(|found| found.len() == word.len()).map(|_| word.to_string())
    };
    let mut lines = text.lines().rev().filter(|line| !line.trim().is_empty());
    sole(lines.next()?).filter(|_| lines.next().and_then(sole).is_none())
}

/// Every move that is mentioned. A bare square after such a word as "on" is only a square.
fn in_prose(text: &str) -> Vec<String> {
    let is_move = |found: &regex::Match| {
        let before =
            &text[text.floor_char_boundary(found.start().saturating_sub(48))..found.start()];
        found.len() > 2 || !NAMES_A_SQUARE.is_match(before)
    };
    MOVE.find_iter(text).filter(is_move).map(|found| found.as_str().into()).collect()
}
