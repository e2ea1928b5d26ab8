//! Which of a design's networks is meant: its size, its head and its version.

use serde::{Deserialize, Serialize};

/// What a network gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Head {
    /// A logit for each move: it is a policy.
    #[default]
    Moves,
    /// One unbounded number for the position after a move: it is a reward model.
    Value,
}

/// All that a design needs to know of one of its networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Its size.
    pub architecture: Architecture,
    /// What it gives.
    pub head: Head,
    /// The version of the design's inputs and layers, from 1.
    pub version: u32,
}

/// The dimensions of a network. One that its design lacks is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Architecture {
    /// Blocks.
    pub layers: u32,
    /// The length of the vector of each square, or of each move.
    pub width: u32,
    /// Attention heads. They divide `width`.
    pub heads: u32,
    /// Hidden features of a block's MLP, as a multiple of `width`.
    pub mlp_ratio: u32,
}

/// A named architecture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    /// 2 layers of width 64, for a laptop.
    #[default]
    Tiny,
    /// 4 layers of width 128.
    Small,
    /// 8 layers of width 256.
    Medium,
    /// 16 layers of width 512, for a GPU.
    Large,
}

impl From<Size> for Architecture {
    fn from(size: Size) -> Self {
        match size {
            Size::Tiny => Self::TINY,
            Size::Small => Self { layers: 4, width: 128, heads: 4, mlp_ratio: 2 },
            Size::Medium => Self { layers: 8, width: 256, heads: 8, mlp_ratio: 4 },
            Size::Large => Self { layers: 16, width: 512, heads: 8, mlp_ratio: 4 },
        }
    }
}

impl Architecture {
    /// The smallest transformer: it trains on two cores.
    pub const TINY: Self = Self { layers: 2, width: 64, heads: 4, mlp_ratio: 2 };

    /// Says what is wrong with dimensions that no network can have.
    pub fn check(self) -> Result<(), String> {
        let limits = [
            ("layers", self.layers, 64),
            ("width", self.width, 2048),
            ("heads", self.heads, 128),
            ("mlp_ratio", self.mlp_ratio, 8),
        ];
        for (name, value, limit) in limits {
            if !(1..=limit).contains(&value) {
                return Err(format!("{name} is {value}; it must be from 1 to {limit}"));
            }
        }
        if !self.width.is_multiple_of(self.heads) {
            return Err(format!("heads ({}) must divide width ({})", self.heads, self.width));
        }
        Ok(())
    }
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { layers, width, heads, mlp_ratio } = self;
        write!(f, "{layers} layers, width {width}, {heads} heads, MLP ratio {mlp_ratio}")
    }
}
