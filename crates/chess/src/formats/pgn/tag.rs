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
    if line[first..].starts_with(['%', '#']) {
        return Vec::new();
    }
    let (mut starts, mut is_in_tag, mut is_in_braces) = (Vec::new(), false, false);
    for (at, letter) in line.bytes().enumerate() {
        match letter {
            b'[' => {
                let Some((_, text)) = opening(&line[at..]) else { continue };
                let is_whole =
                    || escaped_value(text).is_some_and(|(_, rest)| !rest.starts_with('"'));
                starts.extend((at > first && is_whole()).then_some(at));
                is_in_tag = true;
            }
            b']' => is_in_tag &= !line[..at].trim_end().ends_with('"'),
            b'{' | b'}' if !is_in_tag => is_in_braces = letter == b'{',
            // The rest of the line is a comment.
            b';' if !is_in_tag && !is_in_braces => break,
            _ => {}
        }
    }
    starts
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
