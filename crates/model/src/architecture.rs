//! The size of a network, and the parameters that follow from it.

use serde::{Deserialize, Serialize};

use crate::encoding::{FACTS, PLANES};

/// The dimensions of the transformer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Architecture {
    /// Transformer blocks.
    pub layers: u32,
    /// Features for each square.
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

/// How a parameter starts out.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Constant(f32),
    /// Uniform within plus or minus this.
    Uniform(f32),
}

/// One named tensor within the flat vector of parameters.
pub(crate) struct Parameter {
    pub name: String,
    pub shape: Vec<i64>,
    pub start: Start,
}

impl Parameter {
    pub fn len(&self) -> i64 {
        self.shape.iter().product()
    }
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
    /// The default: it trains on two cores.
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

    /// How many numbers the network learns.
    pub fn parameter_count(self) -> u64 {
        self.parameters().iter().map(|parameter| parameter.len() as u64).sum()
    }

    /// Every parameter, in the order of the flat vector.
    pub(crate) fn parameters(self) -> Vec<Parameter> {
        self.trunk().into_iter().chain(self.head()).collect()
    }

    /// The parameters that may be computed with in bf16.
    pub(crate) fn trunk(self) -> Vec<Parameter> {
        let width = i64::from(self.width);
        let hidden = width * i64::from(self.mlp_ratio);
        let mut all = Vec::from(linear("embed", PLANES as i64, width));
        all.push(Parameter {
            name: "square".into(),
            shape: vec![64, width],
            start: Start::Uniform(0.35),
        });
        for layer in 0..self.layers {
            let name = |part: &str| format!("blocks.{layer}.{part}");
            all.extend(norm(&name("attention_norm"), width));
            all.extend(linear(&name("qkv"), width, 3 * width));
            all.extend(linear(&name("out"), width, width));
            all.extend(norm(&name("mlp_norm"), width));
            all.extend(linear(&name("up"), width, hidden));
            all.extend(linear(&name("down"), hidden, width));
        }
        all.extend(norm("norm", width));
        all.extend(linear("origin", width, width));
        all.extend(linear("target", width, width));
        all
    }

    /// The parameters that stay in fp32.
    pub(crate) fn head(self) -> Vec<Parameter> {
        let facts = linear("facts", self.width.into(), FACTS as i64);
        facts.map(|parameter| Parameter { start: Start::Constant(0.0), ..parameter }).into()
    }
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { layers, width, heads, mlp_ratio } = self;
        write!(f, "{layers} layers, width {width}, {heads} heads, MLP ratio {mlp_ratio}")
    }
}

fn linear(name: &str, inputs: i64, outputs: i64) -> [Parameter; 2] {
    let start = Start::Uniform((inputs as f32).powf(-0.5));
    [
        Parameter { name: format!("{name}.weight"), shape: vec![outputs, inputs], start },
        Parameter { name: format!("{name}.bias"), shape: vec![outputs], start },
    ]
}

fn norm(name: &str, width: i64) -> [Parameter; 2] {
    [("weight", 1.0), ("bias", 0.0)].map(|(part, value)| Parameter {
        name: format!("{name}.{part}"),
        shape: vec![width],
        start: Start::Constant(value),
    })
}
