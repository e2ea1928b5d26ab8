//! The network that the `[model]` settings describe.

use outply_model::python::Class;
use outply_model::{Architecture, Design, Head, Layout, Shape, Size};

use crate::Error;
use crate::config::{Config, Inference, Method};
use crate::store::sha256_of_file;

/// The keys of `[model]` that may size a network.
pub(crate) const DIMENSIONS: [&str; 5] = ["size", "layers", "width", "heads", "mlp_ratio"];

/// Finds the class that `FILE.py:CLASS` names. Nothing is run.
pub fn find_class(text: &str) -> Result<Class, Error> {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let (file, name) =
        text.rsplit_once(':').filter(|(_, name)| is_name(name)).ok_or_else(|| {
            Error::Input(format!(
                "--model {text} names no class; write FILE.py:CLASS, such as net.py:Net"
            ))
        })?;
    let sha256 = sha256_of_file(file.as_ref()).ok_or_else(|| {
        Error::Input(format!(
            "cannot read {file}; give the file that defines {name} as --model FILE.py:{name}"
        ))
    })?;
    Ok(Class { file: std::path::absolute(file)?, name: name.into(), sha256 })
}

impl Config {
    /// The user's class, if the run trains one.
    pub fn class(&self) -> Result<Option<Class>, Error> {
        self.model.class.as_deref().map(find_class).transpose()
    }

    /// The network that the run trains.
    pub fn layout(&self) -> Layout {
        let model = &self.model;
        let design =
            model.design.or(model.class.as_ref().map(|_| Design::PYTHON)).unwrap_or_default();
        let named = design.architecture(model.size);
        let architecture = Architecture {
            layers: model.layers.unwrap_or(named.layers),
            width: model.width.unwrap_or(named.width),
            heads: model.heads.unwrap_or(named.heads),
            mlp_ratio: model.mlp_ratio.unwrap_or(named.mlp_ratio),
        };
        let head = if self.method == Method::RewardModel { Head::Value } else { Head::Moves };
        let version = model.version.unwrap_or(design.version());
        Layout { design, shape: Shape { architecture, head, version } }
    }

    /// Makes the `[model]` settings describe a network, by the dimensions that differ from a named size's.
    pub fn set_layout(&mut self, network: Layout) {
        let (design, wanted) = (network.design, network.shape.architecture);
        (self.model.design, self.model.version) = (Some(design), Some(network.shape.version));
        if self.layout().shape.architecture == wanted && self.check_model().is_ok() {
            return;
        }
        let sizes = [Size::Tiny, Size::Small, Size::Medium, Size::Large];
        let model = &mut self.model;
        model.size =
            sizes.into_iter().find(|&it| design.architecture(it) == wanted).unwrap_or_default();
        let named = design.architecture(model.size);
        let own = |value: u32, named: u32| (value != named).then_some(value);
        model.layers = own(wanted.layers, named.layers);
        model.width = own(wanted.width, named.width);
        model.heads = own(wanted.heads, named.heads);
        model.mlp_ratio = own(wanted.mlp_ratio, named.mlp_ratio);
    }

    /// Refuses a dimension that the design would ignore.
    pub(crate) fn check_dimension(&self, key: &str) -> Result<(), String> {
        let design = self.layout().design;
        if design.dimensions().contains(&key) {
            return Ok(());
        } else if self.layout().runs_in_python() {
            return Err(format!(
                "a class is sized by its own arguments; write model.arguments.{key}"
            ));
        }
        let own = design.dimensions().join(" and model.");
        Err(format!(
            "model.design is {design}, which is sized only by model.{own}; leave out model.{key}, or \
             choose another design, such as --set model.design=graph"
        ))
    }

    pub(crate) fn check_model(&self) -> Result<(), String> {
        let (model, layout) = (&self.model, self.layout());
        let size = (model.size != Size::default()).then_some(0);
        let values = [size, model.layers, model.width, model.heads, model.mlp_ratio];
        let mut given =
            DIMENSIONS.iter().zip(values).filter_map(|(key, value)| value.and(Some(key)));
        given.try_for_each(|key| self.check_dimension(key))?;
        self.check_class()?;
        layout.check().map_err(|cause| format!("model.{cause}"))
    }

    fn check_class(&self) -> Result<(), String> {
        let (model, layout) = (&self.model, self.layout());
        let arguments = serde_json::json!(model.arguments);
        Err(match (model.class.is_some(), layout.runs_in_python()) {
            (false, false) if model.arguments.is_empty() => return Ok(()),
            (false, false) => "model.arguments are for a class; give --model FILE.py:CLASS",
            (false, true) => {
                "the network is a Python class, and a checkpoint never runs code by itself; give --model \
                 FILE.py:CLASS"
            }
            (true, false) => {
                "--model names a class, but model.design, --init or the run that is being resumed has a \
                 built-in network; leave one out, or choose a new --run"
            }
            _ if toml::Table::try_from(arguments).ok().as_ref() != Some(&model.arguments) => {
                "model.arguments may hold text, finite numbers, truth values, and lists and tables of those"
            }
            _ if self.method == Method::RewardModel => {
                "a class gives logits, and cannot be a reward model; leave out --model"
            }
            _ if self.deterministic || self.play.inference == Inference::Local => {
                "only the learner runs a class, so workers cannot; leave out deterministic and \
                 play.inference=local"
            }
            _ => return Ok(()),
        }
        .into())
    }
}
