//! One tag pair, `[Name "value"]`.

/// A tag pair, and the text after it.
pub(super) struct Tag<'a> {
    pub name: &'a str,
    pub value: String,
    pub rest: &'a str,
}

/// The name of the tag that `text` begins with, and the text after the value's opening quote.
pub(super) fn opening(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[')?.trim_start();
    let end =
        text.find(|letter: char| !letter.is_ascii_alphanumeric() && !"_-".contains(letter))?;
    (end > 0).then_some((&text[..end], text[end..].trim_start().strip_prefix('"')?))
}

/// Reads the tag that `text` begins with.
pub(super) fn parse(text: &str) -> Option<Tag<'_>> {
    let (name, text) = opening(text)?;
    let (value, rest) = escaped_value(text).or_else(|| raw_value(text))?;
    Some(Tag { name, value, rest })
}

/// Whether a line is one tag pair and nothing else.
pub(super) fn fills(line: &str) -> bool {
    parse(line.trim()).is_some_and(|tag| tag.rest.is_empty())
}

/// Where a tag begins after other text on its line, as it does where a file was joined to one that had no last
/// line end, or was cut short.
pub(super) fn later_starts(line: &str) -> Vec<usize> {
    let first = line.len() - line.trim_start().len();
    // A tag after `;`, or on a line that begins with `%` or `#`, is commented out.
    let is_comment = |before: &str| {
        before.starts_with(['%', '#']) || (!before.starts_with('[') && !before.contains('{'))
    };
    let comment = line.find(';').or(line[first..].starts_with(['%', '#']).then_some(first));
    let end = comment.filter(|&at| is_comment(&line[first..=at])).unwrap_or(line.len());
    let is_tag = |&at: &usize| {
        let value = opening(&line[at..]).and_then(|(_, text)| escaped_value(text));
        at > first && value.is_some_and(|(_, rest)| !rest.starts_with('"'))
    };
    line[..end].match_indices('[').map(|(at, _)| at).filter(is_tag).collect()
}

fn after_bracket(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix(']')
}

fn escaped_value(text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut letters = text.chars();
    loop {
        match letters.next()? {
            '"' => return Some((value, after_bracket(letters.as_str())?)),
            '\\' if letters.as_str().starts_with(['"', '\\']) => value.extend(letters.next()),
            letter => value.push(letter),
        }
    }
}

/// Many programs escape nothing, so a value may hold quotes or end in a backslash.
fn raw_value(text: &str) -> Option<(String, &str)> {
    text.match_indices('"')
        .find_map(|(at, _)| after_bracket(&text[at + 1..]).map(|rest| (text[..at].into(), rest)))
}
