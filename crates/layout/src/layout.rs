//! Which parameters a network has, and where they lie in its one flat vector.

use outply_sparse::{BLOCK, HIDDEN, ROWS};
use serde::{Deserialize, Serialize};

use crate::Architecture;

/// A transformer's inputs for each square.
///
/// For the mover and then the opponent: 6 kinds of piece, the squares each kind attacks, squares
/// attacked once or more, twice or more, and pinned pieces. Then castling rooks and the en passant square.
pub const PLANES: usize = 32;
/// Its inputs for each move: whether it promotes to a knight, bishop, rook or queen; repeats a position; gives check.
pub const FACTS: usize = 6;

/// About how many rows of the sparse design's table a middlegame has, and how many a move changes.
const ROWS_OF_A_POSITION: f64 = 180.0;
const ROWS_OF_A_MOVE: f64 = 60.0;

/// How a network reads a position, and how it scores a move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Design {
    /// Every block attends, and a move's logit is the product of its two squares' vectors.
    #[default]
    Attention,
    /// Two blocks in three pass messages along the lines of attack. A small network scores each move
    /// from its two squares and those that it would attack.
    Graph,
    /// No squares and no blocks: each move is scored from facts about the position that it leaves.
    Sparse,
}

/// What a network gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Head {
    /// A logit for each move: it is a policy.
    #[default]
    Moves,
    /// One unbounded number for the position: it is a reward model.
    Value,
}

/// All that decides a network's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// Its size.
    pub architecture: Architecture,
    /// Its design.
    pub design: Design,
    /// Its head.
    pub head: Head,
}

/// A hidden layer's weights within the flat vector.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Matrix {
    pub offset: i64,
    pub rows: i64,
    pub columns: i64,
}

/// How a parameter starts out.
#[derive(Clone, Copy)]
pub enum Start {
    /// Every number is this.
    Constant(f32),
    /// Uniform within plus or minus this.
    Uniform(f32),
}

/// One named tensor within the flat vector of parameters.
pub struct Parameter {
    /// Its name in a model file.
    pub name: String,
    /// Its dimensions.
    pub shape: Vec<i64>,
    /// Its values before training.
    pub start: Start,
}

impl Parameter {
    /// How many numbers it holds.
    pub fn size(&self) -> i64 {
        self.shape.iter().product()
    }
}

impl Architecture {
    /// How many numbers a policy of this size learns in [`crate::Design::Attention`].
    pub fn parameter_count(self) -> u64 {
        Layout::from(self).parameter_count()
    }
}

impl From<Architecture> for Layout {
    fn from(architecture: Architecture) -> Self {
        Self::new(architecture, Design::Attention, Head::Moves)
    }
}

impl Layout {
    /// Puts the three together.
    pub fn new(architecture: Architecture, design: Design, head: Head) -> Self {
        Self { architecture, design, head }
    }

    /// Says what is wrong with dimensions that the design cannot have.
    pub fn check(self) -> Result<(), String> {
        self.architecture.check()?;
        let width = self.architecture.width;
        if self.design == Design::Sparse && !(width as usize).is_multiple_of(BLOCK) {
            return Err(format!("width is {width}; the sparse design needs a multiple of {BLOCK}"));
        }
        Ok(())
    }

    /// How many numbers the network learns.
    pub fn parameter_count(self) -> u64 {
        self.parameters().iter().map(|parameter| parameter.size() as u64).sum()
    }

    /// The weights of a transformer's layers that map many features to many.
    pub fn matrices(self) -> Vec<Matrix> {
        if self.design == Design::Sparse {
            return Vec::new();
        }
        let (mut offset, mut matrices) = (0, Vec::new());
        for parameter in self.parameters() {
            if let [rows, columns] = parameter.shape[..]
                && parameter.name.ends_with(".weight")
                && rows.min(columns) > 1 + FACTS as i64
            {
                matrices.push(Matrix { offset, rows, columns });
            }
            offset += parameter.size();
        }
        matrices
    }

    /// The multiplications and additions in the matrix products and the sums of rows of a forward pass
    /// over one position.
    pub fn flops(self, moves: f64) -> f64 {
        let Architecture { layers, width, mlp_ratio, .. } = self.architecture;
        let (width, ratio) = (f64::from(width), f64::from(mlp_ratio));
        if self.design == Design::Sparse {
            let rows = ROWS_OF_A_POSITION + moves * ROWS_OF_A_MOVE;
            return width * (rows + 2.0 * moves * HIDDEN as f64);
        }
        let block = |layer| {
            let (maps, mixes) = if self.attends(layer) { (4.0, 2.0) } else { (2.0, 1.0) };
            (maps + 2.0 * ratio) * width + mixes * 64.0
        };
        let each_square = PLANES as f64 + (0..layers).map(block).sum::<f64>();
        let head = match (self.head, self.design) {
            (Head::Value, _) => 64.0 * width,
            (_, Design::Attention) => 64.0 * (2.0 * width + 64.0),
            _ => moves * (3.0 * 64.0 + 4.0 * width),
        };
        2.0 * width * (64.0 * each_square + head)
    }

    /// Whether a transformer's block has attention.
    pub fn attends(self, layer: u32) -> bool {
        self.design == Design::Attention || layer % 3 == 2
    }

    /// Every parameter, in the order of the flat vector.
    pub fn parameters(self) -> Vec<Parameter> {
        if self.design == Design::Sparse {
            return self.encoder();
        }
        self.encoder().into_iter().chain(self.neck()).chain(self.last_layer()).collect()
    }

    /// What is the same for both heads: in a transformer, all that gives a vector for each square. A
    /// sparse policy already scores the position after a move, so its reward model shares everything.
    pub fn encoder(self) -> Vec<Parameter> {
        let width = i64::from(self.architecture.width);
        if self.design == Design::Sparse {
            return sparse(width);
        }
        let hidden = width * i64::from(self.architecture.mlp_ratio);
        let mut all = Vec::from(linear("embed", PLANES as i64, width));
        all.push(Parameter {
            name: "square".into(),
            shape: vec![64, width],
            start: Start::Uniform(0.35),
        });
        for layer in 0..self.architecture.layers {
            let name = |part: &str| format!("blocks.{layer}.{part}");
            let (before, mixer, outputs) = if self.attends(layer) {
                ("attention_norm", "qkv", 3 * width)
            } else {
                ("message_norm", "message", width)
            };
            all.extend(norm(&name(before), width));
            all.extend(linear(&name(mixer), width, outputs));
            all.extend(linear(&name("out"), width, width));
            all.extend(norm(&name("mlp_norm"), width));
            all.extend(linear(&name("up"), width, hidden));
            all.extend(linear(&name("down"), hidden, width));
        }
        all.extend(norm("norm", width));
        all
    }

    /// The head's hidden layers.
    fn neck(self) -> Vec<Parameter> {
        let width = i64::from(self.architecture.width);
        let layers: &[(&str, i64)] = match (self.head, self.design) {
            (Head::Value, _) => &[("pool", width), ("hidden", width)],
            (_, Design::Attention) => &[("origin", width), ("target", width)],
            _ => &[
                ("squares", 3 * width),
                ("facts", FACTS as i64),
                ("context", 3 * width),
                ("hidden", width),
            ],
        };
        layers.iter().flat_map(|&(name, inputs)| linear(name, inputs, width)).collect()
    }

    /// The one layer that is never computed in bf16, which would round a logit of 10 to the nearest 0.06.
    pub fn last_layer(self) -> [Parameter; 2] {
        let width = self.architecture.width.into();
        let zero = |parameter| Parameter { start: Start::Constant(0.0), ..parameter };
        match (self.head, self.design) {
            (Head::Value, _) => linear("score", width, 1),
            (_, Design::Attention) => linear("facts", width, FACTS as i64).map(zero),
            _ => linear("score", width, 1 + FACTS as i64),
        }
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.design {
            Design::Sparse => write!(f, "{ROWS} sparse facts, width {}", self.architecture.width),
            _ => self.architecture.fmt(f),
        }
    }
}

/// In the order that [`outply_sparse::Network`] reads them.
fn sparse(width: i64) -> Vec<Parameter> {
    let hidden = HIDDEN as i64;
    let parameters = [
        ("table", vec![ROWS as i64, width], Start::Uniform(0.02)),
        ("linear", vec![width], Start::Uniform(0.05)),
        ("hidden.weight", vec![hidden, width], Start::Uniform((6.0 / width as f32).sqrt())),
        ("hidden.bias", vec![hidden], Start::Constant(0.0)),
        ("output", vec![hidden], Start::Uniform(0.1)),
    ];
    parameters.map(|(name, shape, start)| Parameter { name: name.into(), shape, start }).into()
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
