//! Sharing work among as many threads as libtorch is given.

use rayon::prelude::*;

pub fn threads() -> usize {
    tch::get_num_threads().max(1) as usize
}

/// Does the jobs at once. A single job stays on the calling thread.
pub fn in_parallel<J: Send, R: Send>(
    jobs: impl Iterator<Item = J>,
    work: impl Fn(J) -> R + Send + Sync,
) -> Vec<R> {
    let jobs: Vec<J> = jobs.collect();
    if jobs.len() > 1 {
        jobs.into_par_iter().map(work).collect()
    } else {
        jobs.into_iter().map(work).collect()
    }
}
