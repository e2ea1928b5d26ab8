//! Where the workers' forward passes run.

use outply_model::Layout;
use serde::{Deserialize, Serialize};

/// A network that takes one core longer than this over a position is too dear for an actor: it would
/// cost more than the shallow search that follows it.
const MAX_LOCAL_SECONDS: f64 = 0.5e-3;

/// The values of `play.inference`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inference {
    /// On the learner if the network is too dear for an actor's core, or the worker cannot run it.
    Auto,
    /// In each worker, on weights that it is sent.
    Local,
    /// On the learner's device.
    Learner,
}

impl Inference {
    /// Whether the learner serves a worker that needs all of these networks.
    pub fn serves(self, networks: &[Layout], has_libtorch: bool) -> bool {
        let is_too_much = |network: &Layout| {
            network.core_seconds() > MAX_LOCAL_SECONDS || !(has_libtorch || network.has_kernels())
        };
        match self {
            Self::Auto => networks.iter().any(is_too_much),
            choice => choice == Self::Learner,
        }
    }
}

#[cfg(test)]
mod tests {
    use outply_model::{Architecture, Design, Head, Size};

    use super::*;

    #[test]
    fn auto_serves_what_is_too_dear_or_needs_a_library_that_the_worker_lacks() {
        let graph = |size: Size| Layout::new(size.into(), Design::named("graph"), Head::Moves);
        let sparse = Layout::smallest(Design::named("sparse"));
        let wide = Architecture { width: 512, ..sparse.shape.architecture };
        let wide = Layout::new(wide, sparse.design, Head::Moves);
        for (networks, expected) in [
            (vec![sparse], [false, false]),
            (vec![wide], [false, false]),
            (vec![graph(Size::Tiny)], [false, true]),
            (vec![graph(Size::Small)], [true, true]),
            (vec![sparse, graph(Size::Tiny)], [false, true]),
        ] {
            let found = [true, false].map(|libtorch| Inference::Auto.serves(&networks, libtorch));
            assert_eq!(found, expected, "{networks:?}");
            assert!(Inference::Learner.serves(&networks, true));
            assert!(!Inference::Local.serves(&networks, false));
        }
    }
}
