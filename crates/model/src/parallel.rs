//! Sharing work among as many threads as `use_threads` has allowed.

use rayon::prelude::*;

#[cfg(not(feature = "libtorch"))]
thread_local! {
    pub static THREADS: std::cell::Cell<usize> = const { std::cell::Cell::new(1) };
}

#[cfg(not(feature = "libtorch"))]
pub fn threads() -> usize {
    THREADS.get()
}

#[cfg(feature = "libtorch")]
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

/// Does `work` on consecutive parts of `items`, one part for each thread.
pub fn in_shards<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Send + Sync) -> Vec<R> {
    /// Fewer items than this are not worth handing to another thread.
    const MIN_SHARD: usize = 16;
    in_parallel(items.chunks(items.len().div_ceil(threads()).max(MIN_SHARD)), work)
}
