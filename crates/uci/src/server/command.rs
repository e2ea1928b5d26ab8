//! The commands that a GUI sends, read from their text.

use std::io::{self, BufRead, Read};

use outply_chess::Game;

/// The longest line that is read.
const MAX_LINE: usize = 1 << 20;

const COMMANDS: [&str; 11] = [
    "uci",
    "debug",
    "isready",
    "setoption",
    "register",
    "ucinewgame",
    "position",
    "go",
    "stop",
    "ponderhit",
    "quit",
];

/// The words of `go` that a number follows. A policy takes one pass whatever they say.
const LIMITS: [&str; 9] =
    ["wtime", "btime", "winc", "binc", "movestogo", "depth", "nodes", "mate", "movetime"];

pub enum Command {
    Uci,
    IsReady,
    SetOption {
        name: String,
        value: String,
    },
    NewGame,
    /// `None` if the GUI meant to set a position, and it is not known which.
    Position(Option<Box<Game>>),
    Go(Go),
    Stop,
    PonderHit,
    Quit,
    Nothing,
}

#[derive(Default)]
pub struct Go {
    pub search_moves: Vec<String>,
    pub infinite: bool,
    pub ponder: bool,
}

/// A command, and what was wrong with its line.
pub struct Line {
    pub command: Command,
    pub problems: Vec<String>,
}

/// Reads one line. The end of the input is `quit`.
pub fn read(input: &mut impl BufRead) -> io::Result<Line> {
    let mut bytes = Vec::new();
    let mut problems = Vec::new();
    let length = input.by_ref().take(MAX_LINE as u64 + 1).read_until(b'\n', &mut bytes)?;
    let command = if length == 0 {
        Command::Quit
    } else if length > MAX_LINE && !bytes.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        problems.push("ignored a line over the limit of 1 MiB; send the position again".into());
        Command::Position(None)
    } else {
        parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'), &mut problems)
    };
    Ok(Line { command, problems })
}

fn is(word: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}

/// The words before and after the first `keyword`.
fn split_at<'a>(words: &'a [&'a str], keyword: &str) -> (&'a [&'a str], &'a [&'a str]) {
    match words.iter().position(|word| is(word, &[keyword])) {
        Some(at) => (&words[..at], &words[at + 1..]),
        None => (words, &[]),
    }
}

fn parse(line: &str, problems: &mut Vec<String>) -> Command {
    let words: Vec<&str> = line.split_whitespace().collect();
    // The protocol has an engine skip unknown words, and obey the rest of the line.
    let start = words.iter().position(|word| is(word, &COMMANDS)).unwrap_or(words.len());
    let (unknown, words) = words.split_at(start);
    if let Some(word) = unknown.first() {
        problems.push(format!("unknown command {word:?}; try one of {}", COMMANDS.join(", ")));
    }
    // After a misspelt `position`, the last position is no longer the one that the GUI has.
    if unknown.iter().any(|word| is(word, &["startpos", "fen", "moves"])) && words.is_empty() {
        return Command::Position(None);
    }
    let Some((name, rest)) = words.split_first() else { return Command::Nothing };
    match name.to_ascii_lowercase().as_str() {
        "uci" => Command::Uci,
        "isready" => Command::IsReady,
        "setoption" => {
            let (name, value) = split_at(split_at(rest, "name").1, "value");
            Command::SetOption { name: name.join(" "), value: value.join(" ") }
        }
        "ucinewgame" => Command::NewGame,
        "position" => {
            let refuse = |cause| problems.push(format!("position refused: {cause}"));
            Command::Position(position(rest).map_err(refuse).ok().map(Box::new))
        }
        "go" => Command::Go(go(rest, problems)),
        "stop" => Command::Stop,
        "ponderhit" => Command::PonderHit,
        "quit" => Command::Quit,
        _ => Command::Nothing,
    }
}

fn position(words: &[&str]) -> Result<Game, String> {
    let (start, moves) = split_at(words, "moves");
    let mut game = match start {
        [word] if is(word, &["startpos"]) => Game::new(),
        [word, fen @ ..] if is(word, &["fen"]) => {
            Game::from_fen(&fen.join(" ")).map_err(|error| error.to_string())?
        }
        _ => return Err("write `position startpos` or `position fen FEN`, then `moves ...`".into()),
    };
    for (ply, text) in moves.iter().enumerate() {
        game.play_uci(text).map_err(|error| format!("move {} of the list: {error}", ply + 1))?;
    }
    Ok(game)
}

fn go(words: &[&str], problems: &mut Vec<String>) -> Go {
    let is_operand =
        |word: &&str| !is(word, &LIMITS) && !is(word, &["searchmoves", "infinite", "ponder"]);
    let mut go = Go::default();
    let mut words = words.iter().copied().peekable();
    while let Some(word) = words.next() {
        if is(word, &["infinite"]) {
            go.infinite = true;
        } else if is(word, &["ponder"]) {
            go.ponder = true;
        } else if is(word, &["searchmoves"]) {
            go.search_moves
                .extend(std::iter::from_fn(|| words.next_if(is_operand).map(Into::into)));
        } else if !is(word, &LIMITS) {
            problems.push(format!("go: ignored {word:?}, which is not a limit"));
        } else if words.next_if(is_operand).is_none_or(|number| number.parse::<f64>().is_err()) {
            problems.push(format!("go: ignored {word}, which needs a number"));
        }
    }
    go
}
