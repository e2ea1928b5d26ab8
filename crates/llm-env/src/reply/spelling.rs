//! Rewriting moves that are given in words, figurines or markup as plain notation.
//!
//! A bare square is a pawn's move. So whatever names a piece must stay joined to its square, or else
//! "Knight f3" would be played as f3.

use std::sync::LazyLock;

use outply_chess::Game;
use outply_chess::shakmaty::{Role, Square};
use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

use super::is_only_a_square;

/// Each piece's letter, and its names in the languages that models lapse into.
const PIECES: [(char, &str); 6] = [
    (
        'N',
        "♘|♞|🐴|🐎|knight|horse|kt|springer|cavalier|caballo|cavall?o|paard|кон[ьеё]м?|马|馬|ナイト|나이트",
    ),
    ('B', "♗|♝|bishop|läufer|fou|alfil|alfiere|bispo|loper|слон(?:ом)?|象|ビショップ|비숍"),
    ('R', "♖|♜|🏰|rook|turm|tour|torre|toren|ладь[яеё]й?|车|車|ルーク|룩"),
    ('Q', "♕|♛|queen|dame|dama|reina|donna|regina|rainha|ферз[ьеё]м?|皇后|后|クイーン|퀸"),
    ('K', "♔|♚|king|könig|roi|rey|rei|koning|корол[ьеё]м?|国王|王|キング|킹"),
    ('P', "♙|♟|pawn"),
];
/// Stands for a piece whose letter is of another alphabet. К is a king or a knight, so no move has it.
const UNKNOWN: char = 'Z';

/// Fills in the parts that the patterns share. A name does not begin or end within an English word.
fn pattern(text: &str) -> String {
    let names = PIECES.map(|(_, names)| names).join("|");
    text.replace("NAME", &format!(r"(?-u:\b{{start-half}})(?i:{names})"))
        .replace("GAP", r"(?:[\ \t*_`$~{}\u{fe0f}]|\\[,\ ]|</?[bi]>|</?strong>)")
        .replace("SQUARE", "[a-hA-H][1-8]")
}

patterns! {
    LATEX = r"\\(?:text[a-z]*|math[a-z]+|bm|boldsymbol)\{([^{}]{0,32})\}";
    FOREIGN_LETTER = &pattern(r"(?x) (?: [\p{Cyrillic}\p{Greek}À-ɏ👑] [*_`}]* | (?:^|[^\p{Cyrillic}]) (?:Кр|[КФЛС]) GAP+ )
        ( [-x:]? [a-h][1-8] (?:[-x]?[a-h][1-8])? ) (?-u:\b)");
    SQUARE_TO_SQUARE = r"(?i-u)\b([a-h][1-8]) ?(?:to|->|(?u:→)) ?([a-h][1-8])\b";
    // "Knight f3", "**N**f3", "knight on g1 to f3", "Bishop: c4" and "pawn takes the rook on a8".
    PIECE_THEN_SQUARE = &pattern(r#"(?xm)
        (?: (?<start> (?:^|[>"]) [\ *_]* ) (?<label> NAME ) [*_]* [:,]
          | (?<name> NAME )
          | (?<before> ^|[^A-Za-z0-9'’] ) (?<letter> [KQRBNkqrn] ) )
        GAP*
        (?: (?i:from|on|at|\() GAP* (?<both> SQUARE SQUARE ) )?
        (?: (?<link> (?i: (?:moves?|goes|jumps|back)? \ ? to | -> | [-x→到至] | (?:takes|captures) (?:\ the)? (?:\ NAME)? (?:\ on|\ at)? ) ) GAP* )?
        (?<squares> (?: SQUARE [-x]? | [a-h]x )? SQUARE )? (?-u:\b)"#);
    // "f3 with my knight", "f3 (knight)" and "f3, knight."
    SQUARE_THEN_PIECE = &pattern(r#"(?xm) (?-u:\b) (?<squares> (?:[a-h][1-8])? [a-h][1-8] ) (?<marks> [*_`]* )
        (?: \ (?i:with|by|using) \ (?i:(?:my|the|a|our)\ )? (?<with> NAME ) (?<more> ['’\w-] | \ (?i:pawn|on|at|still|already) )?
          | \ ? \( (?<within> NAME | [KQRBN] ) (?:\ move)? \)
          | (?:,|\ -)? \ (?<last> NAME ) (?:\ move)? (?<end> [.*_]* (?:$|[<"}]) ) )"#);
    // "I develop my knight, so f3" and {"piece": "knight", "move": "f3"}.
    PIECE_AS_SUBJECT = &pattern(r#"(?xm)
        (?: ^ | [>.!] | (?i: piece["']?: | mov(?:e|ing) | develop(?:ing)? | bring | play | put | place | retreat ) )
        [\ *_"']* (?i:(?:my|the|a|our)\ )? (?<name> NAME )
        (?<between> [^\w'’.!?\n] [^.!?\n1-8]{0,40}? | \n [^.!?\n1-8]{0,12}? ) (?-u:\b) (?<square> [a-h][1-8] ) (?-u:\b)"#);
    WHOLE_NAME = &format!("(?i)^(?:{})$", PIECES.map(|(_, names)| format!("({names})")).join("|"));
    CASTLES = r"(?i)\bcastl(?:es?|ing) (?:on the )?(king|queen|short|long)(?:[- ]?side)?\b";
}

/// The letter of the piece that a name, or a letter, stands for.
fn letter(name: &str) -> char {
    let known =
        WHOLE_NAME.captures(name).and_then(|it| it.iter().skip(1).position(|it| it.is_some()));
    known.map_or(name.chars().next().unwrap_or(UNKNOWN).to_ascii_uppercase(), |at| PIECES[at].0)
}

fn part<'a>(found: &Captures<'a>, names: &[&str]) -> &'a str {
    names.iter().find_map(|name| found.name(name)).map_or("", |part| part.as_str())
}

pub fn in_notation(game: &Game, text: &str) -> String {
    let plain = |each| match each {
        '–' | '‐' | '−' => '-',
        '×' => 'x',
        other => other,
    };
    // This makes N of 𝐍 and Ｎ.
    let text: String = text.nfkc().map(plain).collect();
    let text = LATEX.replace_all(&text, "$1");
    let text = SQUARE_TO_SQUARE.replace_all(&text, "$1$2");
    let text = PIECE_THEN_SQUARE.replace_all(&text, piece_then_square);
    let text = FOREIGN_LETTER.replace_all(&text, format!(" {UNKNOWN}$1"));
    let text =
        SQUARE_THEN_PIECE.replace_all(&text, |found: &Captures| square_then_piece(&text, found));
    let text = PIECE_AS_SUBJECT
        .replace_all(&text, |found: &Captures| piece_as_subject(game, &text, found));
    let is_long = |found: &Captures| found[1].starts_with(['q', 'Q', 'l', 'L']);
    CASTLES
        .replace_all(&text, |found: &Captures| if is_long(found) { "O-O-O" } else { "O-O" })
        .into()
}

fn piece_then_square(found: &Captures) -> String {
    let piece = letter(part(found, &["label", "name", "letter"]));
    let squares = part(found, &["both", "squares"]).to_ascii_lowercase();
    // A pawn's move needs no letter, unless the words leave open whether it captures.
    if squares.is_empty()
        || (piece == 'P'
            && squares.len() == 2
            && found.name("link").is_none()
            && found[0].is_ascii())
    {
        return found[0].into();
    }
    let space = if found.name("name").is_some() { " " } else { "" };
    format!("{}{space}{piece}{squares}", part(found, &["start", "before"]))
}

fn square_then_piece(text: &str, found: &Captures) -> String {
    let piece = letter(part(found, &["with", "within", "last"]));
    // "The f6 knight" is no move, and "with the queen's pawn" is not the queen's.
    let is_place =
        found.name("with").is_none() && is_only_a_square(text, found.get_match().start());
    if is_place || piece == 'P' || found.name("more").is_some() {
        return found[0].into();
    }
    format!("{piece}{}{}{}", &found["squares"], &found["marks"], part(found, &["end"]))
}

/// Where the piece that a sentence is about could go to its square, the words do not settle what moves.
fn piece_as_subject(game: &Game, text: &str, found: &Captures) -> String {
    let (piece, square) = (letter(&found["name"]), &found["square"]);
    let fits = (Role::from_char(piece), square.parse::<Square>().ok());
    let could_go = game.legal_moves().iter().any(|it| (Some(it.role()), Some(it.to())) == fits);
    let is_about_a_pawn = piece == 'P' || found["between"].to_lowercase().contains("pawn");
    if could_go && !is_about_a_pawn && !is_only_a_square(text, found.get_match().end() - 2) {
        return format!("{} or {piece}{square}", &found[0]);
    }
    found[0].into()
}
