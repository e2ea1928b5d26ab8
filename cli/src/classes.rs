//! The flag by which a command that plays checkpoints is allowed to run a user's class.

use outply_model::python::Class;
use outply_run::Error;
use outply_run::config::find_class;

#[derive(clap::Args, Clone, Default)]
pub struct ClassArgs {
    /// The PyTorch class of a checkpoint that was trained with --model; may be repeated, for several classes
    #[arg(long = "model", id = "classes", value_name = "FILE.py:CLASS")]
    pub names: Vec<String>,
}

impl ClassArgs {
    pub fn find(&self) -> Result<Vec<Class>, Error> {
        self.names.iter().map(|name| find_class(name)).collect()
    }
}
