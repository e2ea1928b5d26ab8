//! Whether the words around a move give it to another piece than its notation does.
//!
//! `spelling` joins a piece to its square in the usual phrases, but no list of phrases is complete. So here the
//! burden is the other way round: a piece that is named near the move claims it, unless the words show that
//! it is only talked about.

use std::sync::LazyLock;

use outply_chess::Game;
use outply_chess::shakmaty::{Move, Role};
use regex::{Captures, Regex};

use super::Span;
use super::spelling::{letter, pattern};

/// How many bytes are read on each side of a move.
const REACH: usize = 160;
/// The most words between a piece and a move that it claims, and before the piece that bear on it.
const NEAR: usize = 6;

patterns! {
    WORD = &pattern(r"(?x) </?\w+> | &\w+; | \\(?:quad|\w+arrow)
        | (?<name> NAME ) (?<ending> ['’]?s )? (?-u:\b{end-half})
        | (?<word> [\p{L}\d'’&&[^\p{Han}\p{Katakana}\p{Hiragana}\p{Hangul}]]+ | \p{L} )
        | \.{2,} | (?<stop> [.!?]\s | \n | 。 )");
    FILLER = r"(?ix) ^ (?: i | i['’]ll | will | my | our | the | an? | white | black | piece | selected | chosen | best | final
        | answer | is | moves? | moving | plays? | goes | jumps | takes | captures | to | from | with | using | square | boxed | \d+ ) $";
    TALK = r"(?ix) ^ (?: (?: attack | defen | protect | support | guard | cover | control | ey[ei] | target | threat | fork | pin
            | kick | chas | challeng | trap | (?:un)?block | free | open | clear | prepar | allow | enabl | help | keep | leav
            | prevent | stop | restrict | avoid | retak | recaptur | plan | reason | idea | gambit | indian | opponent | enem ) .*
        | (?: hit | let | mak | giv ) (?: e?s? | t?ing ) | for | later | next | can | could | may | not | .*n['’]t
        | their | his | her | line | room | diagonal
        | [KQRBN] [a-h1-8]? x? [a-h][1-8] | [a-h] x [a-h][1-8] | [然之以最随] ) $";
    CONJUNCTION = "(?i)^(?:before|after|then|if|since|because|instead|rather|without)$";
    // As in `{"piece": "knight", "reason": "…", "move": "f3"}`, however far from the move.
    PIECE_FIELD = &pattern(r#"(?mx) (?:^|["'<]) [\ *\d.-]* (?i: (?:selected|chosen|moving)? [\ _]? piece (?:_?type|_?name|\ to\ move)? )
        ["'*\ ]* [:=>] [\ "'*]* (?i: (?:the|my|white|black)\ )? ( NAME | [KQRBNPkqrbnp] ) (?:$|[^\w'’])"#);
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Piece(Role, Naming),
    /// It can join a piece to its move, and says nothing else.
    Filler,
    /// It shows that a piece is only talked about.
    Talk,
    /// It begins another clause.
    Conjunction,
    Other,
    /// The end of a sentence or of a line.
    Stop,
}

#[derive(Clone, Copy, PartialEq)]
enum Naming {
    Plain,
    /// As in "Queen's Gambit" and "Two Knights".
    Inflected,
    Letter,
}

/// `named` are the places where the reply's answer names `played`.
pub fn go_to_another_piece(game: &Game, text: &str, named: &[Span], played: Move) -> bool {
    let field =
        PIECE_FIELD.captures_iter(text).last().and_then(|it| Role::from_char(letter(&it[1])));
    let ends = named.first().into_iter().chain(named.last());
    field.is_some_and(|role| role != played.role())
        || ends.cloned().any(|span| is_claimed(game, text, span, played))
}

fn is_claimed(game: &Game, text: &str, span: Span, played: Move) -> bool {
    let (start, end) = (
        text.floor_char_boundary(span.start.saturating_sub(REACH)),
        text.floor_char_boundary(span.end + REACH),
    );
    let (before, after) =
        (words(&text[start..span.start], played), words(&text[span.end..end], played));
    // Only a pawn's move can be written without saying what moves.
    let notation = &text[span];
    let is_bare = played.role() == Role::Pawn
        && !notation.starts_with('P')
        && notation.matches(char::is_numeric).count() == 1;
    let claims = |word: Word, is_joined: bool, is_near: bool| {
        let Word::Piece(role, naming) = word else { return false };
        let could_go =
            game.legal_moves().iter().any(|it| it.role() == role && it.to() == played.to());
        let takes_part =
            [played.capture(), played.promotion()].contains(&Some(role)) || played.is_castle();
        match naming {
            _ if role == played.role() => false,
            Naming::Plain if is_joined => could_go || !takes_part,
            Naming::Letter => could_go && is_joined,
            _ => could_go && is_near && is_bare && !takes_part,
        }
    };
    let are_fillers =
        |words: &[Word]| words.iter().all(|word| matches!(word, Word::Filler | Word::Stop));
    let is_near = |between: &[Word], lead: &[Word], next: Option<&Word>| {
        let mut earlier = between.iter().chain(&lead[lead.len().saturating_sub(NEAR)..]);
        let is_apart =
            earlier.any(|word| matches!(word, Word::Talk | Word::Conjunction | Word::Stop));
        between.len() <= NEAR && !is_apart && next != Some(&Word::Talk)
    };
    let by_one_before = (0..before.len()).any(|at| {
        let (lead, between) = (
            before[..at].rsplit(|&word| word == Word::Stop).next().unwrap_or_default(),
            &before[at + 1..],
        );
        claims(before[at], are_fillers(lead) && are_fillers(between), is_near(between, lead, None))
    });
    let sentence = after.split(|&word| word == Word::Stop).next().unwrap_or_default();
    by_one_before
        || (0..sentence.len()).any(|at| {
            let (between, next) = (&sentence[..at], sentence.get(at + 1));
            claims(
                sentence[at],
                are_fillers(between) && next.is_none(),
                is_near(between, &[], next),
            )
        })
}

/// Tags and most marks are passed over.
fn words(text: &str, played: Move) -> Vec<Word> {
    let square = played.to().to_string();
    let piece =
        |name: &str, naming| Role::from_char(letter(name)).map(|role| Word::Piece(role, naming));
    let read = |found: Captures| {
        if let Some(name) = found.name("name") {
            return piece(
                name.as_str(),
                found.name("ending").map_or(Naming::Plain, |_| Naming::Inflected),
            );
        }
        let Some(word) = found.name("word").map(|word| word.as_str()) else {
            return found.name("stop").map(|_| Word::Stop);
        };
        match word.trim_end_matches(&square) {
            initial @ ("K" | "Q" | "R" | "B" | "N") => piece(initial, Naming::Letter),
            _ if FILLER.is_match(word) => Some(Word::Filler),
            _ if TALK.is_match(word) => Some(Word::Talk),
            _ if CONJUNCTION.is_match(word) => Some(Word::Conjunction),
            _ => Some(Word::Other),
        }
    };
    WORD.captures_iter(text).filter_map(read).collect()
}
