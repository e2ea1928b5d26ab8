//! The checkpoints that an evaluator has fetched. Its threads share one copy of each.

use std::sync::Mutex;

use outply_model::Frozen;

/// A challenger, `best` and the reference. A job keeps its own models in memory for as long as it runs.
const KEPT: usize = 3;

/// Networks by their files' SHA-256, the last used first.
#[derive(Default)]
pub struct Models(Mutex<Vec<(String, Frozen)>>);

impl Models {
    /// A network that shares its weights with the cache. Threads that want the same one wait for a single
    /// call of `fetch`.
    pub fn get<E>(
        &self,
        sha256: &str,
        fetch: impl FnOnce() -> Result<Frozen, E>,
    ) -> Result<Frozen, E> {
        let mut models = self.0.lock().expect("fetching does not panic");
        let model = match models.iter().position(|(kept, _)| kept == sha256) {
            Some(at) => models.remove(at),
            None => (sha256.into(), fetch()?),
        };
        models.insert(0, model);
        models.truncate(KEPT);
        outply_model::release_freed_memory();
        Ok(models[0].1.duplicate())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use outply_model::{Compute, Design, Layout, Weights};

    use super::*;

    #[test]
    fn threads_fetch_a_model_once_and_share_its_memory() {
        let (models, fetches) = (Models::default(), AtomicUsize::new(0));
        let fetch = || {
            fetches.fetch_add(1, Ordering::Relaxed);
            Ok::<_, ()>(Weights::random(Layout::smallest(Design::first()), 0).on(Compute::cpu()))
        };
        let address = |name| models.get(name, fetch).unwrap().parameters().data_ptr() as usize;
        let addresses = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(|| address("a"))).map(|thread| thread.join().unwrap())
        });
        assert_eq!((addresses, fetches.load(Ordering::Relaxed)), ([addresses[0]; 4], 1));
        let _ = ["b", "c", "a", "d", "a", "b"].map(address);
        assert_eq!(fetches.into_inner(), 5, "only b was dropped, as the least recently used");
    }
}
