//! A game while it is being read.

use std::collections::BTreeMap;

use shakmaty::{Chess, Outcome};

use super::word::{self, Word};
use crate::formats::error::quoted;
use crate::formats::game_record::name_key;
use crate::formats::lines::MAX_BYTES;
use crate::formats::main_line::advance;
use crate::formats::notation::{illegal, parse_move};
use crate::formats::{GameRecord, MainLine, Problem};
use crate::parse_fen;

const MAX_VARIATION_DEPTH: usize = 256;
/// Values of the `Variant` tag that mean ordinary chess, as keys.
const STANDARD: [&str; 6] = ["", "standard", "chess", "normal", "classical", "fromposition"];

/// Tags by [`name_key`], each with its line.
type Tags = BTreeMap<String, (u64, String)>;

/// The first fault condemns the whole game. Reading goes on only to find where the game ends.
#[derive(Default)]
pub(super) struct Draft {
    /// The line that the game starts on, or 0 while nothing has been read.
    pub first_line: u64,
    /// Tags before the latest blank line.
    tags: Tags,
    /// Tags since then, which may turn out to begin the next game.
    paragraph: Tags,
    /// Whether the game has, or was meant to have, tags.
    pub tagged: bool,
    /// Whether movetext has begun, after which a tag belongs to the next game.
    pub begun: bool,
    /// The line of a tag that could not be read. A tag that follows it on that line begins another game.
    pub broken_tag: Option<u64>,
    /// The line of a `0-0` that is castling if anything follows it, and else the game's result.
    held_back: Option<u64>,
    follows_number: bool,
    /// Whether there was text that is neither a tag nor movetext.
    stray: bool,
    /// The line so far and the position after it, from the first move on.
    board: Option<(MainLine, Chess)>,
    /// The lines on which the open variations began.
    variations: Vec<u64>,
    bytes: usize,
    problem: Option<Problem>,
}

/// How a game's text ended.
#[derive(Clone, Copy)]
pub(super) enum End {
    /// With a result.
    Marker(Outcome),
    /// At the end of a line, followed by another game or by nothing.
    Unmarked,
    /// In the middle of this line.
    Abrupt(u64),
}

impl Draft {
    pub fn touch(&mut self, line: u64) {
        if self.first_line == 0 {
            self.first_line = line;
        }
    }

    pub fn fail(&mut self, line: u64, reason: impl Into<String>) {
        self.touch(line);
        self.problem.get_or_insert_with(|| Problem::new(line, reason));
    }

    pub fn count_bytes(&mut self, line: u64, bytes: usize) {
        self.bytes += if self.first_line == 0 { 0 } else { bytes };
        if self.bytes > MAX_BYTES {
            self.fail(line, "the game is longer than the limit of 1 MiB");
        }
    }

    pub fn blank_line(&mut self) {
        self.tags.extend(std::mem::take(&mut self.paragraph));
        self.begun |= self.stray || (self.broken_tag.is_some() && self.tags.is_empty());
    }

    /// Whether a tag belongs to a new game. Games of tags alone are told apart by a repeated name.
    pub fn ends_before(&self, name: &str, value: Option<&str>) -> bool {
        let key = name_key(name);
        let earlier = self.paragraph.get(&key);
        // Lichess's studies give their FEN twice.
        let of_same_game = self.tags.get(&key).filter(|_| self.tags.contains_key("event"));
        let is_echo =
            key == "fen" && earlier.or(of_same_game).is_some_and(|tag| Some(&*tag.1) == value);
        self.begun
            || (self.stray && !self.tagged)
            || (self.tags.contains_key(&key) && !is_echo)
            || (key == "event" && (earlier.is_some() || self.broken_tag.is_some()))
            || (self.paragraph.contains_key("fen")
                && !is_echo
                && earlier.is_some_and(|tag| tag.0 == self.first_line))
    }

    /// Tags that run straight into the next game's `Event` have lost their moves. A position needs none.
    pub fn check_not_cut_before(&mut self, line: u64, name: &str) {
        let has = |key: &str| self.paragraph.contains_key(key);
        let result = self.paragraph.get("result").and_then(|(_, value)| word::result(value.trim()));
        let is_position = has("fen") && !result.is_some_and(Outcome::is_known);
        if !self.begun && name_key(name) == "event" && has("event") && !is_position {
            self.fail(line, "the game before this `Event` is cut off among its tags");
        }
    }

    /// Whether a word must wait for the next to show what it is. In a game that both players forfeited,
    /// a last `0-0` is the result.
    pub fn holds_back(&mut self, line: u64, text: &str, word: &Word) -> bool {
        let is_filler = matches!(word, Word::Filler);
        let follows_number =
            std::mem::replace(&mut self.follows_number, is_filler && text.ends_with('.'));
        if let Some(line) = self.held_back.take_if(|_| !is_filler) {
            self.play(line, "0-0");
        }
        let result = || self.paragraph.get("result").or(self.tags.get("result"));
        let is_held = !follows_number
            && word::is_nil_nil(text)
            && result().is_some_and(|(_, value)| word::is_nil_nil(value.trim()));
        if is_held {
            self.begin(line);
            self.held_back = Some(line);
        }
        is_held
    }

    /// The beginning of the next game, when the tag `name` has shown that there is one.
    pub fn split_before(&mut self, name: &str) -> Self {
        let mut next = Self::default();
        if !self.begun && self.tags.contains_key(&name_key(name)) {
            next.paragraph = std::mem::take(&mut self.paragraph);
            next.first_line = next.paragraph.values().map(|(line, _)| *line).min().unwrap_or(0);
        }
        next
    }

    pub fn tag(&mut self, line: u64, name: &str, value: String) {
        self.touch(line);
        self.tagged = true;
        let key = name_key(name);
        let decides_moves = matches!(key.as_str(), "fen" | "variant");
        if decides_moves && self.paragraph.get(&key).is_some_and(|tag| tag.1.trim() != value.trim())
        {
            self.fail(line, format!("the game has two {name} tags that differ; remove one"));
        }
        if self.bytes <= MAX_BYTES {
            self.paragraph.insert(key, (line, value));
        }
    }

    /// Text before the moves that is no part of a game, such as a title.
    pub fn stray_text(&mut self, line: u64, text: &str) {
        self.stray = true;
        self.fail(line, format!("{} is neither a tag nor a move", quoted(text)));
    }

    pub fn begin(&mut self, line: u64) {
        self.touch(line);
        self.begun = true;
    }

    pub fn in_variation(&self) -> bool {
        !self.variations.is_empty()
    }

    pub fn open_variation(&mut self, line: u64) {
        self.begin(line);
        if self.variations.len() < MAX_VARIATION_DEPTH {
            self.variations.push(line);
        } else {
            self.fail(line, "variations are nested deeper than the limit of 256");
        }
    }

    pub fn close_variation(&mut self, line: u64) {
        if self.variations.pop().is_none() {
            self.fail(line, "`)` closes no variation");
        }
    }

    pub fn play(&mut self, line: u64, text: &str) {
        self.begin(line);
        self.set_up();
        let (None, Some((main_line, position))) = (&self.problem, &mut self.board) else { return };
        let played = parse_move(position, text).and_then(|played| {
            advance(position, played).ok_or_else(|| illegal(text, position))?;
            Ok(played)
        });
        match played {
            Ok(played) => main_line.moves.push(played),
            Err(reason) => self.fail(line, reason),
        }
    }

    /// The game, its problem, or `None` if there was nothing but comments or a spare result.
    pub fn finish(mut self, end: End) -> Option<Result<GameRecord, Problem>> {
        let has_tags = !self.tags.is_empty() || !self.paragraph.is_empty();
        if !has_tags && self.board.is_none() && self.problem.is_none() {
            return None;
        }
        self.set_up();
        if let Some(&line) = self.variations.first() {
            self.fail(line, "this variation is never closed with `)`");
        }
        let tagged = self.tags.get("result").and_then(|(_, value)| word::result(value.trim()));
        let tagged = tagged.unwrap_or(Outcome::Unknown);
        if let (End::Abrupt(line), true) = (end, self.begun && tagged.is_known()) {
            self.fail(line, format!("the game is cut off before its result, {tagged}"));
        }
        if let Some(problem) = self.problem {
            return Some(Err(problem));
        }
        Some(Ok(GameRecord {
            main_line: self.board?.0,
            result: match end {
                End::Marker(marker) if tagged.is_unknown() => marker,
                _ => tagged,
            },
            tags: self.tags.into_iter().map(|(key, (_, value))| (key, value)).collect(),
        }))
    }

    fn set_up(&mut self) {
        if self.board.is_some() || self.problem.is_some() {
            return;
        }
        self.tags.append(&mut self.paragraph);
        match self.start() {
            Ok(start) => {
                self.board = Some((MainLine { start: start.clone(), moves: Vec::new() }, start));
            }
            Err(problem) => self.problem = Some(problem),
        }
    }

    fn start(&self) -> Result<Chess, Problem> {
        if let Some((line, name)) = self.tags.get("variant")
            && !STANDARD.contains(&name_key(name).as_str())
        {
            let reason = format!("the variant {} is not standard chess", quoted(name));
            return Err(Problem::new(*line, reason));
        }
        match self.tags.get("fen").filter(|(_, fen)| !fen.trim().is_empty()) {
            Some((line, fen)) => {
                parse_fen(fen).map_err(|error| Problem::new(*line, format!("FEN tag: {error}")))
            }
            None => Ok(Chess::new()),
        }
    }
}
