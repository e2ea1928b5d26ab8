//! The machine's name and limits.

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Raises the limit of open files, often 1,024, as far as it goes. Each worker's connection takes one,
/// and a server that has none left spins without a word.
pub fn allow_many_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Parses a number of threads or processes.
pub fn count() -> clap::builder::RangedU64ValueParser<usize> {
    count_from(1)
}

pub fn count_from(least: u64) -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(least..=4096)
}
