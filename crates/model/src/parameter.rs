//! The named tensors that a network learns.

/// How a parameter starts out.
#[derive(Clone, Copy)]
pub enum Start {
    /// Every number is this.
    Constant(f32),
    /// Uniform within plus or minus this.
    Uniform(f32),
}

/// One named tensor.
pub struct Parameter {
    /// Its name in the forward pass, and in a model file.
    pub name: String,
    pub shape: Vec<i64>,
    pub start: Start,
    /// It maps many features to many, so Muon may train it.
    pub is_hidden_matrix: bool,
    /// It is never cast to bf16, which would round a logit of 10 to the nearest 0.06.
    pub is_fp32: bool,
    /// It belongs to the head, so a reward model does not inherit it from a policy.
    pub is_of_head: bool,
}

/// A layer with fewer inputs or outputs than this is too narrow for Muon.
const MIN_HIDDEN: i64 = 8;

impl Parameter {
    pub fn new(name: impl Into<String>, shape: impl Into<Vec<i64>>, start: Start) -> Self {
        let (name, shape) = (name.into(), shape.into());
        Self { name, shape, start, is_hidden_matrix: false, is_fp32: false, is_of_head: false }
    }

    /// `NAME.weight` and `NAME.bias`, as in PyTorch's `Linear`.
    pub fn linear(name: &str, inputs: i64, outputs: i64) -> [Self; 2] {
        let start = Start::Uniform((inputs as f32).powf(-0.5));
        let weight = Self::new(format!("{name}.weight"), [outputs, inputs], start);
        [
            Self { is_hidden_matrix: inputs.min(outputs) >= MIN_HIDDEN, ..weight },
            Self::new(format!("{name}.bias"), [outputs], start),
        ]
    }

    /// The same, as in its `LayerNorm`.
    pub fn norm(name: &str, width: i64) -> [Self; 2] {
        [("weight", 1.0), ("bias", 0.0)].map(|(part, value)| {
            Self::new(format!("{name}.{part}"), [width], Start::Constant(value))
        })
    }

    pub fn in_fp32(self) -> Self {
        Self { is_fp32: true, ..self }
    }

    pub fn of_head(self) -> Self {
        Self { is_of_head: true, ..self }
    }

    /// How many numbers it holds.
    pub fn size(&self) -> i64 {
        self.shape.iter().product()
    }
}
