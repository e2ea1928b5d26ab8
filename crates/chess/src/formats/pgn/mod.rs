//! PGN: where each game begins and ends, and what is comment, variation or main line.
//!
//! General PGN parsers pass over words that they do not know, end a game at a blank line and keep no
//! line numbers. Here a damaged game must be refused whole, with its line, and must not take the
//! next game with it.

mod draft;
mod tag;
mod word;

use std::collections::VecDeque;

use shakmaty::Chess;

use self::draft::{Draft, End};
use self::word::Word;
use crate::formats::error::quoted;
use crate::formats::lines::{Line, Lines};
use crate::formats::notation::{is_move, parse_move};
use crate::formats::parser::{Entry, Format};
use crate::formats::{FormatError, GameRecord, Problem, Record};

/// Whether a line looks like the first of a game, with or without tags.
pub(crate) fn begins_game(text: &str) -> bool {
    tag::opening(text).is_some() || begins_movetext(text)
}

/// Whether text begins with `1.` and a move from the initial position.
pub(crate) fn begins_movetext(text: &str) -> bool {
    let first = text.strip_prefix("1.").and_then(|rest| rest.split_whitespace().next());
    first.is_some_and(|first| match word::classify(first) {
        Word::Move(text) => !first.starts_with('.') && parse_move(&Chess::new(), text).is_ok(),
        _ => false,
    })
}

/// Reads the movetext of exactly one game, such as a cell of a table.
pub(crate) fn parse_movetext(text: &str) -> Result<GameRecord, String> {
    let mut parser = Pgn::default();
    parser.feed(&Line { number: 1, text: text.into(), terminated: true, fault: None });
    parser.end_of_input();
    match (parser.ready.pop_front(), parser.ready.is_empty()) {
        (Some((_, game)), true) => game.map_err(|problem| problem.reason),
        _ => Err(format!("{} is not the moves of one game", quoted(text))),
    }
}

#[derive(Default)]
pub(crate) struct Pgn {
    draft: Draft,
    comment: Option<Comment>,
    /// The last line, if it had no line end.
    unterminated: Option<u64>,
    /// Finished games with their first lines. One line can hold several.
    ready: VecDeque<(u64, Result<GameRecord, Problem>)>,
}

/// A `{` that is still open.
#[derive(Clone, Copy)]
struct Comment {
    line: u64,
    /// Looking ahead has found its `}`.
    closes: bool,
}

impl Format for Pgn {
    fn read(&mut self, lines: &mut Lines) -> Result<Option<Entry>, FormatError> {
        while self.ready.is_empty() {
            let Some(mut line) = lines.next_cut(tag::later_starts)? else {
                self.end_of_input();
                break;
            };
            mend_tag(&mut line, lines)?;
            // A game's beginning in a comment is either quoted there, or follows a lost `}`.
            if let Some(comment) = self.comment.as_mut().filter(|comment| !comment.closes)
                && (tag::fills(&line.text) || (!self.draft.tagged && begins_movetext(&line.text)))
            {
                comment.closes = comment_closes(lines)?;
                if !comment.closes {
                    self.abandon_comment();
                }
            }
            self.feed(&line);
        }
        Ok(self.ready.pop_front().map(|(line, game)| game.map(|game| (line, Record::Game(game)))))
    }
}

/// Joins a tag that a stray line end has broken to the rest of it.
fn mend_tag(line: &mut Line, lines: &mut Lines) -> Result<(), FormatError> {
    let text = line.text.trim();
    if line.terminated
        && line.fault.is_none()
        && tag::opening(text).is_some()
        && tag::parse(text).is_none()
    {
        let rest = lines.peek(0)?.map(|next| next.text.trim()).filter(|rest| !rest.contains('['));
        let whole = rest.map(|rest| {
            format!("{text}{}{rest}", if rest.starts_with(['"', ']']) { "" } else { " " })
        });
        if let Some(whole) = whole.filter(|whole| tag::fills(whole)) {
            line.text = whole;
            lines.next()?;
        }
    }
    Ok(())
}

/// Whether the next brace closes a comment rather than opens one.
fn comment_closes(lines: &mut Lines) -> Result<bool, FormatError> {
    for index in 0.. {
        let Some(line) = lines.peek(index)? else { break };
        if let Some(at) = line.text.find(['{', '}']).filter(|_| !tag::fills(&line.text)) {
            return Ok(line.text[at..].starts_with('}'));
        }
    }
    Ok(false)
}

impl Pgn {
    fn feed(&mut self, line: &Line) {
        // Old databases pad a line with NULs, or end the file with Ctrl-Z.
        let mut rest = line.text.trim_end_matches(['\0', '\x1a']).trim();
        let follows_text = self.unterminated == Some(line.number);
        self.unterminated = (!line.terminated).then_some(line.number);
        if let Some(fault) = line.fault {
            return self.broken_line(line.number, rest, fault);
        }
        if self.comment.is_none() {
            if rest.is_empty() {
                self.draft.blank_line();
            } else if rest.starts_with('%') || (rest.starts_with('#') && !self.draft.begun) {
                rest = "";
            } else if !self.draft.tagged && begins_movetext(rest) {
                // Lists of openings have neither tags nor results: each starts again at move 1.
                self.end_game(End::Unmarked);
            } else if !self.draft.begun
                && rest.ends_with("\"]")
                && !begins_movetext(rest)
                && !rest.starts_with(['[', ';', '{'])
            {
                return self.broken_tag(line.number, rest);
            }
        }
        if follows_text && self.draft.broken_tag == Some(line.number) {
            self.end_game(End::Abrupt(line.number));
        }
        let length = rest.len();
        while !rest.is_empty() {
            let after =
                self.step(line.number, rest, rest.len() == length && !follows_text).trim_start();
            self.draft.count_bytes(line.number, rest.len() - after.len());
            rest = after;
        }
        self.draft.count_bytes(line.number, 1);
    }

    /// Reads one token from the front of `text`, and returns the rest.
    fn step<'a>(&mut self, line: u64, text: &'a str, line_start: bool) -> &'a str {
        if self.comment.is_some() {
            let Some((_, rest)) = text.split_once('}') else { return "" };
            self.comment = None;
            return rest;
        }
        match text.as_bytes()[0] {
            b';' => return "",
            b'{' => self.comment = Some(Comment { line, closes: false }),
            b'}' | b')' if !self.draft.begun && !self.draft.tagged => {
                self.draft.stray_text(line, &text[..1])
            }
            b'}' => self.draft.fail(line, "`}` closes no comment; comments cannot be nested"),
            b'(' => self.draft.open_variation(line),
            b')' => self.draft.close_variation(line),
            b'*' => self.word(line, "*"),
            b'[' if tag::parse(text).is_some()
                || !self.draft.begun
                || (line_start && tag::opening(text).is_some()) =>
            {
                return self.tag(line, text, line_start);
            }
            _ => {
                let ends_word = |letter: char| {
                    letter.is_whitespace()
                        || matches!(letter, '{' | '}' | '(' | ')' | ';' | '[' | '$' | '*')
                };
                let end = text.char_indices().skip(1).find(|&(_, letter)| ends_word(letter));
                // Where files without tags were joined, a result runs into the next game's first number.
                let is_joined = |result: &&str| {
                    text.strip_prefix(result).is_some_and(|rest| rest.starts_with("1."))
                };
                let joined = ["1-0", "0-1", "1/2-1/2"].into_iter().find(is_joined).map(str::len);
                let (word, rest) =
                    text.split_at(joined.or(end.map(|(at, _)| at)).unwrap_or(text.len()));
                if !self.draft.begun && is_prose(word) {
                    self.draft.stray_text(line, text);
                    return "";
                }
                self.word(line, word);
                return rest;
            }
        }
        &text[1..]
    }

    fn word(&mut self, line: u64, word: &str) {
        if self.draft.in_variation() {
            return;
        }
        let classified = word::classify(word);
        if self.draft.holds_back(line, word, &classified) {
            return;
        }
        match classified {
            Word::Result(result) => self.end_game(End::Marker(result)),
            // Without tags the game starts from the initial position, so from move 1.
            Word::Filler | Word::Move(_)
                if !self.draft.tagged && !self.draft.begun && is_later_number(word) =>
            {
                self.draft.begin(line);
                self.draft.fail(line, format!("a game cannot begin at {}", quoted(word)));
            }
            Word::Filler => self.draft.begin(line),
            Word::Move(text) => self.draft.play(line, text),
        }
    }

    fn tag<'a>(&mut self, line: u64, text: &'a str, line_start: bool) -> &'a str {
        let name = tag::opening(text).map_or("", |(name, _)| name);
        let tag = tag::parse(text);
        if self.draft.ends_before(name, tag.as_ref().map(|tag| &*tag.value)) {
            self.draft.check_not_cut_before(line, name);
            let next = self.draft.split_before(name);
            self.end_game(if line_start { End::Unmarked } else { End::Abrupt(line) });
            self.draft = next;
        }
        let Some(tag) = tag else {
            self.broken_tag(line, text);
            return "";
        };
        self.draft.tag(line, tag.name, tag.value);
        tag.rest
    }

    /// A tag that cannot be read might have been `FEN` or `Variant`, so the game cannot be trusted.
    fn broken_tag(&mut self, line: u64, text: &str) {
        (self.draft.tagged, self.draft.broken_tag) = (true, Some(line));
        self.draft
            .fail(line, format!("{} is not a tag of the form [Name \"value\"]", quoted(text)));
    }

    fn broken_line(&mut self, line: u64, beginning: &str, fault: &str) {
        let is_tag = self.comment.take().is_none() && beginning.starts_with('[');
        if is_tag && self.draft.begun {
            self.end_game(End::Unmarked);
        }
        self.draft.fail(line, fault);
        self.draft.tagged |= is_tag;
        self.draft.begun |= !is_tag;
    }

    fn abandon_comment(&mut self) {
        if let Some(Comment { line, .. }) = self.comment.take() {
            self.draft.begin(line);
            self.draft.fail(line, "this comment is never closed with `}`");
        }
    }

    fn end_of_input(&mut self) {
        self.abandon_comment();
        self.end_game(self.unterminated.map_or(End::Unmarked, End::Abrupt));
    }

    fn end_game(&mut self, end: End) {
        let draft = std::mem::take(&mut self.draft);
        let line = draft.first_line;
        self.ready.extend(draft.finish(end).map(|game| (line, game)));
    }
}

/// Whether a word cannot be the first of a game's movetext, in any position.
fn is_prose(word: &str) -> bool {
    match word::classify(word) {
        Word::Move(text) => word.starts_with(text) && !is_move(text),
        _ => false,
    }
}

fn is_later_number(word: &str) -> bool {
    word.split_once('.').is_some_and(|(digits, _)| digits.parse::<u32>().is_ok_and(|n| n > 1))
}
