//! This process's claim on the machine.

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Lowers the priority of the calling thread, and of the threads and engines that it starts, so that on
/// a shared machine they fill the learner's gaps rather than interrupt its steps.
pub fn lower_priority() {
    let _ = rustix::process::nice(5);
}
