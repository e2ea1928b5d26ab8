//! Refusing a network that the machine cannot hold, before the system has to kill the learner.

use outply_model::{Compute, Layout};
use outply_run::Error;

/// The copies of the parameters that saving a checkpoint needs in the host's memory, at the least.
const COPIES_TO_SAVE: u64 = 5;
/// The weights, the gradient and the optimiser's two moments.
const COPIES_TO_TRAIN: u64 = 4;

pub fn check(layout: Layout, compute: Compute) -> Result<(), Error> {
    let copies = COPIES_TO_SAVE + if compute.is_cuda() { 0 } else { COPIES_TO_TRAIN };
    let (needed, limit) = (copies * 4 * layout.parameter_count(), limit());
    if needed <= limit {
        return Ok(());
    }
    let [needed, limit] = [needed, limit].map(|bytes| bytes as f64 / 1e9);
    Err(Error::Input(format!(
        "training this network ({layout}) needs at least {needed:.1} GB of memory, and this machine \
         or job has {limit:.1} GB; choose a smaller model.size, model.layers or model.width"
    )))
}

/// The machine's memory and swap, or the limit of a container or a job if that is less.
fn limit() -> u64 {
    let read = |path: &std::path::Path| std::fs::read_to_string(path).unwrap_or_default();
    let machine = rustix::system::sysinfo();
    let groups = read("/proc/self/cgroup".as_ref());
    // Control groups of version 2, and of version 1.
    let versions = [("0::", "", "memory.max"), (":memory:", "/memory", "memory.limit_in_bytes")];
    let limits = versions.into_iter().flat_map(|(mark, mount, file)| {
        let group = groups.lines().find_map(|line| line.split_once(mark)).unwrap_or_default().1;
        let group = std::path::PathBuf::from(format!("/sys/fs/cgroup{mount}{group}"));
        group
            .ancestors()
            .filter_map(|at| read(&at.join(file)).trim().parse().ok())
            .collect::<Vec<u64>>()
    });
    limits.fold((machine.totalram + machine.totalswap) * u64::from(machine.mem_unit), u64::min)
}
