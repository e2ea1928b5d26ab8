//! Finding the move in what a model wrote.
//!
//! Reasoning is passed over, and the most explicit form that names any move decides. A model that gives its
//! answer twice is taken at its last word. One answer that names several moves is ambiguous, even when only
//! one is legal: listing guesses must not be a way to find a legal move.

use std::ops::Range;
use std::sync::LazyLock;

use outply_chess::Game;
use outply_chess::formats::read_move;
use outply_chess::shakmaty::uci::UciMove;
use outply_chess::shakmaty::{Move, Role, Square};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// The most bytes of a reply.
pub const MAX_REPLY: usize = 1 << 20;

/// The version of these rules, which each trace records. Rewards under different versions do not compare.
pub const PARSER_VERSION: u32 = 3;

/// Why a reply gave no move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

mod claims;
mod spelling;

patterns! {
    MOVE = r"(?x)
        (?-u:\b) (?: [O0o]-[O0o](?:-[O0o])?
           | (?i:[a-h][1-8][-x]?[a-h][1-8](?:=?[qrbn])?)
           | [A-Zkqrn][a-h]?[1-8]?[-x]?[a-h][1-8](?:=?[QRBN]|=?[qrbn])?
           | b[a-h][1-8]
           | (?:[a-h]x)?[a-h][1-8](?:=?[QRBN]|=[qrbn])?
        ) (?-u:\b)";
    // A mark that opens reasoning is captured, and one that closes it is not.
    REASONING = r"(?ix)
        ( < \|? (?:\w+:)? (?:think|thinking|thought|reasoning|reflection|scratchpad|analysis) \|? >
        | \[(?:think|thinking)\] | ◁think▷ | <\|(?:begin_of_thought|start_thinking|inner_prefix)\|>
        | <\|channel\|?> \s* (?:analysis|commentary|thought) )
        | < \|? / (?:\w+:)? (?:think|thinking|thought|reasoning|reflection|scratchpad|analysis) \|? >
        | \[/(?:think|thinking)\] | ◁/think▷ | <\|(?:end_of_thought|end_thinking|inner_suffix)\|>
        | <\|channel\|> \s* final \s* <\|message\|> | <channel\|> | assistantfinal | Here\ is\ my\ response:";
    SPECIAL_TOKEN = r"<\|\w+\|>";
    REVISION = r"(?i)\b(?:(?:wait|actually|correction|second thought|or rather|(instead))\b|no[,.!:])";
    LATER = r"(?i)\b(?:if|after|then|next)\b";
    MOVE_TAG = r"(?is)<move>([^<]*)</move>";
    OTHER_TAG = r"(?is)<(?:answer|final_answer|uci_move|best_move)>([^<]*)</|\\boxed\{([^}]*)\}";
    FINAL_LABEL = r"(?i)\bfinal (?:answer|move|choice)(?: is)?[\s:*_`]*([^\n]*)";
    LABEL = r#"(?i)(?:\b(?:(?:best|chosen|selected|final|my|next|uci|san)_?)?(?:move|answer)(?:_?(?:uci|san))?["'*_]*(?::| is)|\bI(?:['’]ll| will| would|['’]d)? (?:play|choose|go with))[\s:*_`"']*([^\n]*)"#;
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
    let text = spelling::in_notation(&without_reasoning(reply));
    let forms: [&dyn Fn() -> Vec<Span>; 6] = [
        &|| revised(&text),
        &|| explicit(&text),
        &|| last_line(&text).into_iter().collect(),
        &|| moves_of(statements(&LABEL, &text, leading)),
        &|| moves_of(statements(&EMPHASIS, &closed_brackets(&text), leading)),
        &|| in_prose(&text),
    ];
    let named = forms.iter().map(|form| form()).find(|named| !named.is_empty());
    let named = named.ok_or(Illegal::NoMove)?;
    let played = one_move(game, named.iter().map(|span| &text[span.clone()]).collect())?;
    if claims::go_to_another_piece(game, &text, &named, played) {
        Err(Illegal::Ambiguous)
    } else {
        Ok(played)
    }
}

/// Where a text names a move.
type Span = Range<usize>;

/// The same places, in a text that has `by` more bytes before them.
fn shifted(spans: Vec<Span>, by: usize) -> Vec<Span> {
    spans.into_iter().map(|span| span.start + by..span.end + by).collect()
}

/// The last answer that follows a word such as "wait". It replaces an earlier one of any form.
fn revised(text: &str) -> Vec<Span> {
    let mut starts: Vec<usize> = Vec::new();
    let mut since = 0;
    for mark in REVISION.captures_iter(text) {
        let span = mark.get_match().range();
        // "Instead" comes after the new answer, or in the midst of it.
        let sentence =
            || since + text[since..span.start].rfind(['.', '!', '?', '\n']).map_or(0, |at| at + 1);
        starts.push(if mark.get(1).is_some() { sentence() } else { span.end });
        since = span.end;
    }
    let mut end = text.len();
    for start in starts.into_iter().rev() {
        let part = text[start..end].trim_start_matches([',', ':', ' ']);
        let mut named = explicit(part);
        if named.is_empty() && end == text.len() {
            named.extend(last_line(part));
        }
        if named.is_empty() {
            // "If Black takes, I will play h4" is about a later move.
            let first = statements(&LABEL, part, leading).into_iter().next();
            named = moves_of(first.filter(|(span, _)| !LATER.is_match(&part[..span.start])));
        }
        if !named.is_empty() {
            return shifted(named, end - part.len());
        }
        end = start;
    }
    Vec::new()
}

fn without_reasoning(reply: &str) -> String {
    // `from` is where the text outside reasoning began, if that is where we are.
    let (mut answer, mut from) = (String::new(), Some(0));
    for mark in REASONING.captures_iter(reply) {
        let (span, opens) = (mark.get_match().range(), mark.get(1).is_some());
        match (from, opens) {
            (Some(from), true) => answer += &reply[from..span.start],
            // The template has opened the reasoning, so all before this was part of it.
            (Some(_), false) => answer.clear(),
            (None, _) => {}
        }
        from = (!opens).then_some(span.end);
        answer.push('\n');
    }
    answer += from.map_or("", |from| &reply[from..]);
    SPECIAL_TOKEN.replace_all(&answer, "\n").into()
}

/// The moves in tags, or after "Final answer".
fn explicit(text: &str) -> Vec<Span> {
    let forms = [
        statements(&MOVE_TAG, text, in_prose),
        statements(&OTHER_TAG, &only_closed(text, '{', '}'), in_prose),
        statements(&FINAL_LABEL, text, leading_in_sentence),
    ];
    let mut all = forms.concat();
    all.sort_by_key(|(span, _)| span.start);
    let is_revised = |pair: &[Statement]| {
        text.get(pair[0].0.end..pair[1].0.start)
            .is_none_or(|between| !ALTERNATIVE.is_match(between))
    };
    let last = all.windows(2).rposition(is_revised).map_or(0, |at| at + 1);
    moves_of(all.drain(last..))
}

fn one_move(game: &Game, mut named: Vec<&str>) -> Result<Move, Illegal> {
    named.dedup();
    let first = resolve(game, named[0]);
    let agrees = |word: &&str| first.is_ok() && resolve(game, word) == first;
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
    // The piece that is named must be the one that moves. SAN alone would not take `Ke1g1` for castling.
    if let Some(role) =
        word.chars().next().filter(char::is_ascii_uppercase).and_then(Role::from_char)
        && (role == Role::Pawn || word[1..].parse::<UciMove>().is_ok())
    {
        let played = read_move(game.position(), &word[1..]).ok();
        return played.filter(|played| played.role() == role).ok_or(Illegal::NotLegal);
    }
    let capitalised = word[..1].to_ascii_uppercase() + &word[1..];
    // `bxc3` is the pawn's if a pawn can, as the standard says.
    read_move(game.position(), word).or_else(|_| read_move(game.position(), &capitalised)).map_err(
        |why| {
            if why.contains("is ambiguous") { Illegal::Ambiguous } else { Illegal::NotLegal }
        },
    )
}

/// The text with each `opening` spoilt that no `closing` follows. A pattern would look for the end of such a one
/// again from every earlier match, in time that grows with the square of the text. Offsets stay as they are.
fn only_closed(text: &str, opening: char, closing: char) -> String {
    let (closed, rest) = text.split_at(text.rfind(closing).unwrap_or(0));
    closed.to_string() + &rest.replace(opening, "(")
}

/// Square brackets must close on their own line.
fn closed_brackets(text: &str) -> String {
    text.split_inclusive('\n').map(|line| only_closed(line, '[', ']')).collect()
}

/// Where a reply gives an answer, and the moves that it names there.
type Statement = (Range<usize>, Vec<Span>);

fn statements(pattern: &Regex, text: &str, moves_in: fn(&str) -> Vec<Span>) -> Vec<Statement> {
    let statement = |found: Captures| {
        let part = found.iter().skip(1).flatten().next()?;
        let moves = shifted(moves_in(part.as_str()), part.start());
        (!moves.is_empty()).then(|| (found.get_match().range(), moves))
    };
    pattern.captures_iter(text).filter_map(statement).collect()
}

fn moves_of(statements: impl IntoIterator<Item = Statement>) -> Vec<Span> {
    statements.into_iter().flat_map(|(_, moves)| moves).collect()
}

/// After "That is my final answer.", a move that begins the next sentence is no answer.
fn leading_in_sentence(text: &str) -> Vec<Span> {
    if text.starts_with(". ") { Vec::new() } else { leading(text) }
}

/// The move that a text begins with, and any that are offered as its alternatives.
fn leading(text: &str) -> Vec<Span> {
    let mut end = 0;
    let follows = |found: &regex::Match| {
        let between = &text[std::mem::replace(&mut end, found.end())..found.start()];
        if between.len() == found.start() {
            NUMBERING.is_match(between)
        } else {
            ALTERNATIVE.is_match(between)
        }
    };
    MOVE.find_iter(text).take_while(follows).map(|found| found.range()).collect()
}

/// A last line that is only a move, unless it ends a list of them.
fn last_line(text: &str) -> Option<Span> {
    let sole = |line: &str| {
        let found = SOLE_MOVE.captures(line)?.get(1)?;
        let word = found.as_str().trim_end_matches(['+', '#', '?']);
        MOVE.find(word).filter(|it| it.len() == word.len()).map(|_| (found.start(), word.len()))
    };
    let text = text.trim_end();
    let mut lines = text.lines().rev().filter(|line| !line.trim().is_empty());
    let last = lines.next()?;
    let (start, length) = sole(last).filter(|_| lines.next().and_then(sole).is_none())?;
    let start = text.len() - last.len() + start;
    Some(start..start + length)
}

/// Every move that is mentioned. A bare square after such a word as "on" is only a square.
fn in_prose(text: &str) -> Vec<Span> {
    let is_move = |found: &regex::Match| found.len() > 2 || !is_only_a_square(text, found.start());
    MOVE.find_iter(text).filter(is_move).map(|found| found.range()).collect()
}

fn is_only_a_square(text: &str, at: usize) -> bool {
    NAMES_A_SQUARE.is_match(&text[text.floor_char_boundary(at.saturating_sub(48))..at])
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn spoiling_what_is_never_closed_changes_no_statement() {
        let parts = [
            "**", "*", "[", "]", "`", "\n", " ", "e4", "Nf3", " or ", r"\Boxed{", "}", "<answer>",
            "</",
        ];
        let (mut rng, mut found) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), 0);
        for _ in 0..5000 {
            let length = rng.random_range(1..14);
            let text: String = (0..length).map(|_| *parts.choose(&mut rng).unwrap()).collect();
            let expected =
                [statements(&EMPHASIS, &text, leading), statements(&OTHER_TAG, &text, in_prose)];
            let spoilt = [
                statements(&EMPHASIS, &closed_brackets(&text), leading),
                statements(&OTHER_TAG, &only_closed(&text, '{', '}'), in_prose),
            ];
            assert_eq!(spoilt, expected, "{text:?}");
            found += expected.concat().len();
        }
        assert!(found > 100, "{found}");
        assert_eq!(closed_brackets("[a] **[`\n[b]["), "[a] **(`\n[b](");
    }

    /// In quadratic time these would take many minutes each.
    #[test]
    fn the_longest_reply_of_unclosed_marks_is_read() {
        for marks in ["**[`", r"\Boxed{<answer></"] {
            let reply = marks.repeat((MAX_REPLY - 32) / marks.len()) + "\nI play e4.";
            assert_eq!(read_reply(&Game::new(), &reply).map(outply_chess::uci), Ok("e2e4".into()));
        }
    }
}
