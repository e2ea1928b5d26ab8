//! Rewriting moves that are given in words, figurines or markup as plain notation.
//!
//! A bare square is a pawn's move. So whatever names a piece must stay joined to its square, or else
//! "Knight f3" would be played as f3.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

use super::is_only_a_square;

/// Each piece's letter, and its names in the languages that models lapse into.
const PIECES: [(char, &str); 6] = [
    (
        'N',
        "♘|♞|🐴|🐎|knight|horse|kt|knt?|springer|cavalier|caballo|cavall?o|paard|skoczek|koń|кон[ьеёя]м?|骑士|马|馬|ナイト|나이트",
    ),
    (
        'B',
        "♗|♝|bishop|läufer|fou|alfil|alfiere|bispo|loper|goniec|слон(?:ом|а)?|主教|象|ビショップ|비숍",
    ),
    ('R', "♖|♜|🏰|rook|turm|tour|torre|toren|wieża|ладь[яеёю]й?|车|車|ルーク|룩"),
    ('Q', "♕|♛|queen|dame|dama|reina|donna|regina|rainha|hetman|ферз[ьеёя]м?|皇后|后|クイーン|퀸"),
    ('K', "♔|♚|king|könig|roi|rey|rei|koning|król|корол[ьеёя]м?|国王|王|キング|킹"),
    ('P', "♙|♟|pawn|bauer|pion|peón|pedone|peão|пешк[аиу]|兵|ポーン|폰"),
];
/// Stands for a piece whose letter is of another alphabet. К is a king or a knight, so no move has it.
const UNKNOWN: char = 'Z';

/// Fills in the parts that the patterns share. A name does not begin or end within an English word.
pub fn pattern(text: &str) -> String {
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
    PROMOTION = "([a-h][18])=?([♕♖♗♘♛♜♝♞])";
    // "Peón de rey" and "king's pawn" are no king.
    PAWN_OF = &pattern(r"(?i:pion|peón|pedone|peão) (?:de la|del?|du|d[oai]) NAME|NAME['’]s (?i:pawn)");
    // "Knight f3", "**N**f3", "knight on g1 to f3", "Bishop: c4" and "pawn takes the rook on a8".
    PIECE_THEN_SQUARE = &pattern(r#"(?xm)
        (?: (?<start> (?:^|[>":]) [\ *_]* ) (?: (?<label> NAME | [KRN] ) [*_]* \ ? [:,(] | \( (?<within> NAME | [KRN] ) \) )
          | (?<name> NAME )
          | (?<before> ^|[^A-Za-z0-9'’] ) (?<letter> [KQRBNkqrn] ) (?: (?<origin> [a-h1-8] ) \ )? )
        GAP*
        (?: (?i:from|on|at|\() GAP* (?<both> SQUARE SQUARE ) )?
        (?: (?<link> (?i: (?:moves?|goes|jumps|back)? \ ? (?:on)?to (?:\ square)? | -> | [-x→を] | [跳走]?[到至]
            | (?:nach|auf|en|a|à|in|para|naar|на) \ | (?:takes|captures) (?:\ the)? (?:\ NAME)? (?:\ on|\ at)? ) ) GAP* )?
        (?<squares> (?: SQUARE [-x]? | [a-h]x )? SQUARE )? (?-u:\b)"#);
    // "f3 with my knight", "f3 (knight)" and "f3, knight", where that ends a clause.
    SQUARE_THEN_PIECE = &pattern(r#"(?xm) (?-u:\b) (?<squares> (?:[a-h][1-8])? [a-h][1-8] ) (?<marks> [*_`]* (?:</move>)? )
        (?: (?: (?<with> \ (?i:with|by|using) \ ) | \ ?\( | (?:,|\ -)? \ ) (?i:(?:my|the|a|our)\ )? (?:SQUARE[\ -])? (?<name> NAME )
            (?: \ move | \ from \ SQUARE )? (?<end> [*_]* (?:$|[.!)<"}]) | , )
          | \ ?\( (?<letter> [KQRBN] ) \) )"#);
    WHOLE_NAME = &format!("(?i)^(?:{})$", PIECES.map(|(_, names)| format!("({names})")).join("|"));
    CASTLES = r"(?i)\bcastl(?:es?|ing) (?:on the )?(king|queen|short|long)(?:[- ]?side)?\b";
}

/// The letter of the piece that a name, or a letter, stands for.
pub fn letter(name: &str) -> char {
    let known =
        WHOLE_NAME.captures(name).and_then(|it| it.iter().skip(1).position(|it| it.is_some()));
    known.map_or(name.chars().next().unwrap_or(UNKNOWN).to_ascii_uppercase(), |at| PIECES[at].0)
}

fn part<'a>(found: &Captures<'a>, names: &[&str]) -> &'a str {
    names.iter().find_map(|name| found.name(name)).map_or("", |part| part.as_str())
}

pub fn in_notation(text: &str) -> String {
    let plain = |each| match each {
        '–' | '—' | '‐' | '−' => '-',
        '×' => 'x',
        other => other,
    };
    // This makes N of 𝐍 and Ｎ.
    let text: String = text.nfkc().map(plain).collect();
    let text = LATEX.replace_all(&text, "$1");
    let text = SQUARE_TO_SQUARE.replace_all(&text, "$1$2");
    let text = PROMOTION
        .replace_all(&text, |found: &Captures| format!("{}={}", &found[1], letter(&found[2])));
    let text = PAWN_OF.replace_all(&text, "pawn");
    let text =
        PIECE_THEN_SQUARE.replace_all(&text, |found: &Captures| piece_then_square(&text, found));
    let text = FOREIGN_LETTER.replace_all(&text, format!(" {UNKNOWN}$1"));
    let text =
        SQUARE_THEN_PIECE.replace_all(&text, |found: &Captures| square_then_piece(&text, found));
    let is_long = |found: &Captures| found[1].starts_with(['q', 'Q', 'l', 'L']);
    CASTLES
        .replace_all(&text, |found: &Captures| if is_long(found) { "O-O-O" } else { "O-O" })
        .into()
}

fn piece_then_square(text: &str, found: &Captures) -> String {
    let (name, span) =
        (part(found, &["label", "within", "name", "letter"]), found.get_match().range());
    let (piece, squares) = (letter(name), part(found, &["both", "squares"]).to_ascii_lowercase());
    // A pawn's move needs no letter, unless the words leave open whether it captures.
    let is_plain =
        piece == 'P' && squares.len() == 2 && found.name("link").is_none() && name.is_ascii();
    let is_promotion = piece != 'P' && text[span.end..].starts_with('=');
    // 后 is a queen, but 然后 is "then".
    let is_han = |each: char| ('一'..='鿿').contains(&each);
    let ends_a_word = name.starts_with(is_han)
        && text[..span.start]
            .ends_with(|each| is_han(each) && !"走跳用把将的白黑我出动".contains(each));
    if squares.is_empty() || is_plain || is_promotion || ends_a_word {
        return found[0].into();
    }
    let (lead, origin) = (part(found, &["start", "before"]), part(found, &["origin"]));
    let space = if found.name("name").is_some() { " " } else { "" };
    format!("{lead}{space}{piece}{origin}{squares}")
}

fn square_then_piece(text: &str, found: &Captures) -> String {
    let (piece, squares) = (letter(part(found, &["name", "letter"])), &found["squares"]);
    // "The f6 knight" is no move.
    let is_place =
        found.name("with").is_none() && is_only_a_square(text, found.get_match().start());
    let is_plain = piece == 'P' && (squares.len() == 2 || found.name("with").is_none());
    if is_place || is_plain {
        return found[0].into();
    }
    format!("{piece}{squares}{}{}", &found["marks"], part(found, &["end"]))
}
