//! The options that an engine declares, and the commands that set them.

use std::ops::RangeInclusive;

use crate::client::error::excerpt;

/// More than any engine has. An endless list must not fill the memory.
const MAX_OPTIONS: usize = 4096;
const MAX_DECLARATION: usize = 1 << 14;

#[derive(Debug)]
enum Kind {
    Check,
    Spin(RangeInclusive<i64>),
    Combo(Vec<String>),
    Button,
    Text,
}

/// The options of a handshake. Engines ignore a bad `setoption` silently, so each is checked here.
#[derive(Debug, Default)]
pub(crate) struct Options(Vec<(String, Kind)>);

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Options {
    /// Takes note of a line if it declares an option.
    pub fn declare(&mut self, line: &str) {
        if self.0.len() >= MAX_OPTIONS || line.len() > MAX_DECLARATION {
            return;
        }
        let line = single_spaced(line);
        let declaration = line.strip_prefix("option name ");
        let Some((name, rest)) = declaration.and_then(|text| text.split_once(" type ")) else {
            return;
        };
        let bound = |key| rest.split(' ').skip_while(|&word| word != key).nth(1)?.parse().ok();
        let kind = match rest.split(' ').next() {
            Some("check") => Kind::Check,
            Some("spin") => {
                Kind::Spin(bound("min").unwrap_or(i64::MIN)..=bound("max").unwrap_or(i64::MAX))
            }
            Some("combo") => Kind::Combo(rest.split(" var ").skip(1).map(Into::into).collect()),
            Some("button") => Kind::Button,
            _ => Kind::Text,
        };
        self.0.push((name.into(), kind));
    }

    fn find(&self, name: &str) -> Option<&(String, Kind)> {
        let name = single_spaced(name);
        self.0.iter().find(|(declared, _)| declared.eq_ignore_ascii_case(&name))
    }

    pub fn spin_range(&self, name: &str) -> Option<RangeInclusive<i64>> {
        match self.find(name)? {
            (_, Kind::Spin(range)) => Some(range.clone()),
            _ => None,
        }
    }

    /// The line that sets an option, in the engine's own spelling, or why there is none.
    pub fn command(&self, name: &str, value: &str) -> Result<String, String> {
        let breaks_line = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
        if name.contains(breaks_line) || value.contains(breaks_line) {
            return Err("an option cannot hold a line break or another control character".into());
        }
        let (name, unlisted) = match name.strip_prefix('+') {
            Some(name) => (name, Some((single_spaced(name), Kind::Text))),
            None => (name, None),
        };
        let (name, kind) =
            self.find(name).or(unlisted.as_ref()).ok_or_else(|| self.no_such_option())?;
        let value = value.trim();
        let one_of = |choices: &[String]| {
            let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value));
            choice.cloned().ok_or_else(|| format!("{value:?} is not one of {}", list(choices)))
        };
        let value = match kind {
            Kind::Button if value.is_empty() => return Ok(format!("setoption name {name}\n")),
            Kind::Button => return Err("it is a button, which takes no value".into()),
            Kind::Check => one_of(&["true".into(), "false".into()])?,
            Kind::Combo(choices) => one_of(choices)?,
            Kind::Spin(range) => match value.parse() {
                Ok(number) if range.contains(&number) => number.to_string(),
                _ => {
                    let (low, high) = (range.start(), range.end());
                    return Err(format!("{value:?} is not a whole number from {low} to {high}"));
                }
            },
            Kind::Text if value.is_empty() => "<empty>".into(),
            Kind::Text => value.into(),
        };
        if name == "UCI_Chess960" && value == "true" {
            return Err("only standard chess is played, where castling is written e1g1".into());
        }
        Ok(format!("setoption name {name} value {value}\n"))
    }

    fn no_such_option(&self) -> String {
        let listed = match self.0[..] {
            [] => "it has no options".into(),
            _ => {
                format!("it has no such option, only {}", list(self.0.iter().map(|(name, _)| name)))
            }
        };
        format!("{listed}; to send one that it does not list, put + before the name")
    }
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| excerpt(name)).collect::<Vec<_>>().join(", ")
}
