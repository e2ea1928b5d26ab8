//! Where a user asks for a network to run.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The device that a user asks for: `auto`, `cpu`, `cuda` or `cuda:N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DeviceChoice {
    /// The first GPU if there is one, or else the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// This GPU. Its absence is an error.
    Cuda(usize),
}

/// The precision of matrix work. Weights are always kept in fp32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// bf16 where the hardware has instructions for it, or else fp32.
    #[default]
    Auto,
    /// Always fp32.
    Fp32,
    /// Always bf16.
    Bf16,
}

/// Why a device cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ComputeError {
    /// The text names no device.
    #[error("{0:?} is not a device; write auto, cpu, cuda or cuda:N")]
    Syntax(String),
    /// CUDA was asked for and cannot be had.
    #[error("CUDA is not available: {0}; use --device cpu to run without a GPU")]
    NoCuda(String),
}

impl FromStr for DeviceChoice {
    type Err = ComputeError;

    fn from_str(text: &str) -> Result<Self, ComputeError> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            other => (other.strip_prefix("cuda:").and_then(|index| index.parse().ok()))
                .map(Self::Cuda)
                .ok_or_else(|| ComputeError::Syntax(text.into())),
        }
    }
}

impl TryFrom<String> for DeviceChoice {
    type Error = ComputeError;

    fn try_from(text: String) -> Result<Self, ComputeError> {
        text.parse()
    }
}

impl From<DeviceChoice> for String {
    fn from(choice: DeviceChoice) -> Self {
        choice.to_string()
    }
}

impl std::fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(index) => write!(f, "cuda:{index}"),
        }
    }
}
