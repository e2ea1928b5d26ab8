//! The designs. Each is a folder here, whose `DESIGN` implements [`Definition`].

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::architecture::{Architecture, Size};
use crate::seam::Definition;

/// Declares each folder, and makes its name a value of `model.design`.
macro_rules! register {
    ($($name:ident,)*) => {
        $(pub(crate) mod $name;)*
        const ALL: &[Design] = &[$(Design { name: stringify!($name), definition: &$name::DESIGN }),*];
    };
}

mod python;

register! {
    sparse,
    deep,
    graph,
    attention,
}

/// A family of networks, known by its name in settings and model files.
#[derive(Clone, Copy)]
pub struct Design {
    name: &'static str,
    definition: &'static dyn Definition,
}

impl Design {
    /// That of every user's PyTorch class.
    pub const PYTHON: Self = Self { name: "python", definition: &python::DESIGN };

    /// Every built-in design.
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied()
    }

    /// The design of files from before there was a choice.
    pub fn first() -> Self {
        Self::named("attention")
    }

    /// The design of a name that is known to be right.
    ///
    /// # Panics
    ///
    /// If there is none.
    pub fn named(name: &str) -> Self {
        name.parse().expect("the design is registered")
    }

    /// The defaults that suit it, as TOML.
    pub fn recipe(self) -> &'static str {
        self.definition.recipe()
    }

    /// Its newest version.
    pub fn version(self) -> u32 {
        self.definition.version()
    }

    /// The keys of `[model]` that size it.
    pub fn dimensions(self) -> &'static [&'static str] {
        self.definition.dimensions()
    }

    /// Its dimensions where the settings give none.
    pub fn architecture(self, size: Size) -> Architecture {
        self.definition.architecture(size)
    }

    pub(crate) fn definition(self) -> &'static dyn Definition {
        self.definition
    }
}

impl Default for Design {
    fn default() -> Self {
        Self::named("sparse")
    }
}

impl FromStr for Design {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().chain([Self::PYTHON]).find(|design| design.name == name).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(|design| design.name).collect();
            format!("there is no design `{name}`; this build has {}", names.join(", "))
        })
    }
}

impl<'de> Deserialize<'de> for Design {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl Serialize for Design {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl PartialEq for Design {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Design {}

impl fmt::Display for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
