//! Model files: safetensors that carry their own architecture and format version. Any build reads them.

#[cfg(feature = "libtorch")]
pub mod write;

use half::f16;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::class::{ClassError, ClassInfo};
use crate::{Architecture, Design, Head, Layout, Shape, Size};

/// The newest format of model and optimiser files. Format 1 has only policies of the design `attention`,
/// format 2 adds `graph` and reward models, and format 3 adds `sparse`. In format 4 the header may name any
/// design, and its version. A file is written in the first format that can hold it.
pub const FORMAT: u32 = crate::seam::OPEN_FORMAT;

/// Why bytes are not a usable model or optimiser file.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// They are not safetensors.
    #[error("not a whole safetensors file ({0}); pull the checkpoint again")]
    Unreadable(String),
    /// They are some other program's tensors.
    #[error("a safetensors file that outply did not write; give a checkpoint's model.safetensors")]
    Foreign,
    /// A later release wrote them.
    #[error("the file has format {0}, and this release reads up to {FORMAT}; upgrade outply")]
    Newer(u32),
    /// They hold a design, or a version of one, that this build lacks.
    #[error(
        "the file holds version {1} of the design `{0}`, which this build lacks; upgrade outply"
    )]
    UnknownDesign(String, u32),
    /// They hold the other kind of model.
    #[error("{}", match .0 {
        Head::Value => "this is a reward model, which cannot play; give a policy's checkpoint",
        Head::Moves => "this is a policy, not a reward model; `outply reward-model` makes one",
    })]
    Head(Head),
    /// They hold a design that has no vector kernels, and this build has no libtorch.
    #[error(
        "the design `{0}` needs libtorch, which outply-worker lacks; give the same arguments to the \
         `outply` binary"
    )]
    NeedsLibtorch(Design),
    /// They hold the tensors of a user's class, which has not been named.
    #[error(
        "this is a network of the Python class `{0}`, and a checkpoint never runs code by itself; give \
         --model FILE.py:{0}"
    )]
    NeedsClass(String),
    /// The class that has been named for them fails.
    #[error(transparent)]
    Class(#[from] ClassError),
    /// Their contents contradict their header.
    #[error("{0}; give a checkpoint's model.safetensors, or pull it again")]
    Invalid(String),
}

/// All metadata is JSON under one key: several keys would be written in a random order.
const KEY: &str = "outply";

/// What a model file says about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// The dimensions of the network.
    pub architecture: Architecture,
    /// Optimiser steps that its run had taken.
    pub step: u64,
    /// How it reads a position.
    #[serde(default = "Design::first")]
    pub design: Design,
    /// What it gives.
    #[serde(default)]
    pub head: Head,
    /// The version of its design.
    #[serde(default = "first_version")]
    pub version: u32,
    /// The user's class, if it is a network of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<ClassInfo>,
}

fn first_version() -> u32 {
    1
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    header: T,
}

impl ModelInfo {
    fn new(Layout { design, shape }: Layout, step: u64) -> Self {
        let Shape { architecture, head, version } = shape;
        Self { architecture, step, design, head, version, class: None }
    }

    pub(crate) fn of_class(class: ClassInfo, step: u64) -> Self {
        let design = Design::PYTHON;
        let layout = Layout::new(design.architecture(Size::Tiny), design, Head::Moves);
        Self { class: Some(class), ..Self::new(layout, step) }
    }

    /// The text that a model file has under its one key.
    pub fn to_header(&self) -> String {
        header_text(self.layout(), self)
    }

    /// Its design, and which of that design's networks it is.
    pub fn layout(&self) -> Layout {
        let &Self { architecture, design, head, version, .. } = self;
        Layout { design, shape: Shape { architecture, head, version } }
    }

    /// How many numbers the network learns.
    pub fn parameter_count(&self) -> u64 {
        self.class
            .as_ref()
            .map_or_else(|| self.layout().parameter_count(), |class| class.parameters)
    }

    /// Reads a model file's header alone.
    pub fn header(bytes: &[u8]) -> Result<Self, ModelError> {
        read_header(bytes)
    }

    /// The SHA-256 of the model that a file was trained from, if the Python package wrote it. A run's
    /// checkpoint has its parent in its manifest.
    pub fn parent(bytes: &[u8]) -> Option<String> {
        Some(read_header::<serde_json::Value>(bytes).ok()?["parent"].as_str()?.into())
    }

    /// Checks a whole model file, and returns its header. Only a class knows which tensors it needs.
    pub fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        match read_model(bytes) {
            Err(ModelError::NeedsClass(_)) => read_header(bytes),
            read => read.map(|(info, _)| info),
        }
    }
}

fn header_text(layout: Layout, header: &impl Serialize) -> String {
    let format = layout.design.definition().format(layout.shape);
    serde_json::to_string(&Versioned { format, header }).expect("a header is plain data")
}

pub(crate) fn read_model(bytes: &[u8]) -> Result<(ModelInfo, Vec<f32>), ModelError> {
    let info: ModelInfo = read_header(bytes)?;
    info.layout().check().map_err(ModelError::Invalid)?;
    let is_name = |name: &str| name.chars().all(|each| each.is_alphanumeric() || each == '_');
    match (&info.class, info.layout().runs_in_python()) {
        (None, false) => {}
        (Some(class), true) if is_name(&class.name) => {
            return Err(ModelError::NeedsClass(class.name.clone()));
        }
        _ => return Err(ModelError::Invalid("the header's class does not fit its design".into())),
    }
    let (info, [values]) = read_tensors(bytes, info.layout(), [""])?;
    Ok((info, values))
}

/// Reads what `write_tensors` wrote: the header, and a flat vector for each prefix.
pub fn read_tensors<H: DeserializeOwned, const N: usize>(
    bytes: &[u8],
    layout: Layout,
    prefixes: [&str; N],
) -> Result<(H, [Vec<f32>; N]), ModelError> {
    let header = read_header(bytes)?;
    let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
    let mut vectors = [const { Vec::new() }; N];
    for (prefix, values) in prefixes.into_iter().zip(&mut vectors) {
        for parameter in layout.parameters() {
            let name = format!("{prefix}{}", parameter.name);
            let invalid = |cause: &str| ModelError::Invalid(format!("tensor {name} {cause}"));
            let tensor = file.tensor(&name).map_err(|_| invalid("is missing"))?;
            let shape = tensor.shape().iter().map(|&size| size as i64);
            let (start, data) = (values.len(), tensor.data());
            match Some(tensor.dtype()).filter(|_| shape.eq(parameter.shape.iter().copied())) {
                Some(Dtype::F32) => {
                    values.extend(data.as_chunks().0.iter().map(|&each| f32::from_le_bytes(each)));
                }
                Some(Dtype::F16) => values.extend(
                    data.as_chunks().0.iter().map(|&each| f16::from_le_bytes(each).to_f32()),
                ),
                _ => return Err(invalid(&format!("is not fp32 of shape {:?}", parameter.shape))),
            }
            if !values[start..].iter().all(|value| value.is_finite()) {
                return Err(invalid("holds NaN or infinity"));
            }
        }
    }
    Ok((header, vectors))
}

fn read_header<H: DeserializeOwned>(bytes: &[u8]) -> Result<H, ModelError> {
    #[derive(Deserialize)]
    struct Kind {
        design: Option<String>,
        #[serde(default = "first_version")]
        version: u32,
    }

    let (_, file) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
    let text = file.metadata().as_ref().and_then(|all| all.get(KEY)).ok_or(ModelError::Foreign)?;
    let invalid = |error| ModelError::Invalid(format!("the header does not fit ({error})"));
    let Versioned { format, header: Kind { design, version } } =
        serde_json::from_str(text).map_err(invalid)?;
    if format > FORMAT {
        return Err(ModelError::Newer(format));
    }
    let has_version = |known: Design| (1..=known.version()).contains(&version);
    if let Some(name) = design.filter(|name| !name.parse().is_ok_and(has_version)) {
        return Err(ModelError::UnknownDesign(name, version));
    }
    serde_json::from_str(text).map_err(invalid)
}

fn unreadable(error: safetensors::SafeTensorError) -> ModelError {
    ModelError::Unreadable(error.to_string())
}
