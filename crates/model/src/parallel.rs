//! Sharing work among as many threads as `use_threads` has allowed.

use rayon::prelude::*;

#[cfg(not(feature = "libtorch"))]
thread_local! {
    static THREADS: std::cell::Cell<usize> = const { std::cell::Cell::new(1) };
}

/// Sets how many threads libtorch and the vector kernels use for work started on the calling thread.
pub fn use_threads(count: usize) {
    #[cfg(feature = "libtorch")]
    tch::set_num_threads(count.clamp(1, 1024) as i32);
    #[cfg(not(feature = "libtorch"))]
    THREADS.set(count.max(1));
}

pub fn threads() -> usize {
    #[cfg(feature = "libtorch")]
    return tch::get_num_threads().max(1) as usize;
    #[cfg(not(feature = "libtorch"))]
    THREADS.get()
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
