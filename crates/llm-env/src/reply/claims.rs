//! Whether the words around a move give it to another piece than its notation does.
//!
//! `spelling` joins a piece to its square in the usual phrases, but no list of phrases is complete. So here the
//! burden is the other way round: a piece that is named just before the move claims it, unless the words show
//! that it is only talked about. What follows a move mostly explains it, so there a piece needs a word such as
//! "with".

use std::sync::LazyLock;

use outply_chess::Game;
use outply_chess::shakmaty::{Move, Position, Role};
use regex::{Captures, Regex};

use super::Span;
use super::spelling::{letter, pattern};

/// How many bytes are read on each side of a move.
const REACH: usize = 160;
/// The most words between a piece and a later move that it claims, and before the piece that bear on it.
const NEAR: usize = 6;
/// The most words that describe a later piece that claims a move, as in "with my light-squared bishop".
const DESCRIBING: usize = 2;

patterns! {
    WORD = &pattern(r#"(?x) </?\w+> | &\w+; | \\(?:quad|\w+arrow) | \.{2,}
        | (?<name> NAME ) (?<ending> ['’]?s )? (?-u:\b{end-half})
        | (?<word> [\p{L}\d'’&&[^\p{Han}\p{Katakana}\p{Hiragana}\p{Hangul}]]+ | \p{L} )
        | (?<stop> [.!?] [*_`)"]* (?:\s|</?\w+>) | ",\s*" | \n | 。 )"#);
    FILLER = r"(?ix) ^ (?: will | my | our | the | an? | white | black | piece | selected | chosen | best | final | answer | is
        | moves? | plays? | goes | jumps | takes | captures | to | from | square | boxed | \d+ ) $";
    WITH = "(?i)^(?:with|using|by|moving|mit|avec|con|com|met)$";
    TALK = r"(?ix) ^ (?: (?: attack | defen | protect | support | guard | cover | control | ey[ei] | target | threat | fork | pin
            | kick | chas | challeng | trap | (?:un)?block | free | open | clear | prepar | allow | enabl | help | keep | leav
            | prevent | stop | restrict | avoid | retak | recaptur | plan | reason | idea | gambit | indian | opponent | enem ) .*
        | (?: hit | let | mak | giv ) (?: e?s? | t?ing ) | later | next | can | could | may | not | .*n['’]t
        | their | his | her | line | room | diagonal
        | [KQRBN] [a-h1-8]? x? [a-h][1-8] | [a-h] x [a-h][1-8] | [然之以最随] ) $";
    CLAUSE = "(?i)^(?:i|i['’]ll|so|before|after|then|if|since|because|instead|rather|without)$";
    // As in `{"piece": "knight", "reason": "…", "move": "f3"}`, however far from the move.
    PIECE_FIELD = &pattern(r#"(?mx) (?:^|["'<]) [\ *\d.-]* (?i: (?:selected|chosen|moving)? [\ _]? piece (?:_?type|_?name|\ to\ move)? )
        ["'*\ ]* [:=>] [\ "'*]* (?i: (?:the|my|white|black)\ )? ( NAME | [KQRBNPkqrbnp] ) (?:$|[^\w'’])"#);
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Piece(Role, Naming),
    /// It can join a piece to its move, and says nothing else.
    Filler,
    /// A filler that makes a later piece the means of a move.
    With,
    /// It shows that a piece is only talked about. So does the opponent's colour.
    Talk,
    /// It begins another clause.
    Clause,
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

/// How closely the words tie a piece to a move.
#[derive(Clone, Copy)]
enum Tie {
    /// The sentence says nothing else.
    Joined,
    Near,
}

/// `named` are the places where the reply's answer names `played`.
pub fn go_to_another_piece(game: &Game, text: &str, named: &[Span], played: Move) -> bool {
    let field =
        PIECE_FIELD.captures_iter(text).last().and_then(|it| Role::from_char(letter(&it[1])));
    let mut ends = named.first().into_iter().chain(named.iter().skip(1).next_back());
    field.is_some_and(|role| role != played.role())
        || ends.any(|span| is_claimed(game, text, span, played))
}

fn is_claimed(game: &Game, text: &str, span: &Span, played: Move) -> bool {
    let start = text.floor_char_boundary(span.start.saturating_sub(REACH));
    let end = text.floor_char_boundary(span.end + REACH);
    let [before, after] =
        [start..span.start, span.end..end].map(|part| words(game, &text[part], played));
    // Only a pawn's move can be written without saying what moves.
    let notation = &text[span.clone()];
    let is_bare = played.role() == Role::Pawn
        && !notation.starts_with('P')
        && notation.matches(char::is_numeric).count() == 1;
    let claims = |word: Word, tie: Option<Tie>| {
        let (Word::Piece(role, naming), Some(tie)) = (word, tie) else { return false };
        let could_go =
            game.legal_moves().iter().any(|it| it.role() == role && it.to() == played.to());
        let checked = game.after(played).is_check().then_some(Role::King);
        let is_involved = [played.capture(), played.promotion(), checked].contains(&Some(role))
            || played.is_castle();
        match (naming, tie) {
            _ if role == played.role() => false,
            (Naming::Plain, Tie::Joined) => could_go || !is_involved,
            (Naming::Letter, Tie::Joined) => could_go,
            (Naming::Letter, Tie::Near) => false,
            _ => could_go && is_bare && !is_involved,
        }
    };
    let after = after.split(|&word| word == Word::Stop).next().unwrap_or_default();
    (0..before.len())
        .any(|at| claims(before[at], tie_before(&before[..at], &before[at + 1..], played)))
        || (0..after.len()).any(|at| claims(after[at], tie_after(&after[..at], after.get(at + 1))))
}

/// Of a piece that has the words `lead` before it, and `between` from it to the move.
fn tie_before(lead: &[Word], between: &[Word], played: Move) -> Option<Tie> {
    use Word::*;
    let lead = lead.rsplit(|&word| word == Stop).next()?;
    let is_taken = |word| matches!(word, Piece(role, _) if Some(role) == played.capture());
    if lead.iter().all(|word| matches!(word, Filler | With | Clause))
        && between.iter().all(|&word| matches!(word, Filler | With | Stop) || is_taken(word))
    {
        return Some(if between.contains(&Stop) { Tie::Near } else { Tie::Joined });
    }
    let own_clause = lead.rsplit(|&word| word == Clause).next()?.iter().rev().take(NEAR);
    // A pawn's capture names the pawn's file, so only a piece that it is made with casts doubt on it.
    let is_in_doubt = !played.is_capture() || own_clause.clone().any(|&word| word == With);
    let is_apart = own_clause.chain(between).any(|word| matches!(word, Talk | Stop | Piece(Role::Pawn, _)))
        // In "with my knight I play", the piece still belongs to the move's clause.
        || between.iter().skip(1).any(|&word| word == Clause);
    (between.len() <= NEAR && !is_apart && is_in_doubt).then_some(Tie::Near)
}

/// Of a piece that has the words `between` from the move to it, and then the word `next`.
fn tie_after(between: &[Word], next: Option<&Word>) -> Option<Tie> {
    use Word::*;
    let describing = between.iter().skip_while(|word| matches!(word, Filler | With)).count();
    if next.is_none() && describing == 0 {
        return Some(Tie::Joined);
    }
    let is_linked = between.first().is_none_or(|&word| word == With) && describing <= DESCRIBING;
    (is_linked && !between.iter().chain(next).any(|&word| word == Talk)).then_some(Tie::Near)
}

/// Tags and most marks are passed over.
fn words(game: &Game, text: &str, played: Move) -> Vec<Word> {
    let (square, opponent) = (played.to().to_string(), (!game.turn()).to_string());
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
            _ if word.to_lowercase().starts_with(&opponent) || TALK.is_match(word) => {
                Some(Word::Talk)
            }
            _ if FILLER.is_match(word) => Some(Word::Filler),
            _ if WITH.is_match(word) => Some(Word::With),
            _ if CLAUSE.is_match(word) => Some(Word::Clause),
            _ => Some(Word::Other),
        }
    };
    WORD.captures_iter(text).filter_map(read).collect()
}
