//! What a job's partition allows. Slurm refuses a job that asks for more.

use crate::cluster::command::CommandLine;
use crate::cluster::settings::sbatch_option;

/// Each is unknown if `sinfo` cannot be asked, as in a dry run elsewhere.
#[derive(Debug, Default, PartialEq)]
pub struct Limits {
    pub minutes: Option<u64>,
    /// The memory of its largest node. A site that does not track memory often leaves this at 1.
    pub megabytes: Option<u64>,
}

impl Limits {
    /// Those of the partition that a job with these `sbatch` options goes to.
    pub fn of_job(options: &[String]) -> Self {
        let option = |long: &str, short, variable| {
            let given = sbatch_option(options, long, Some(short)).map(String::from);
            given.or_else(|| std::env::var(variable).ok()).map(|value| format!("{long}={value}"))
        };
        let named = option("--partition", "-p", "SBATCH_PARTITION");
        let sinfo =
            CommandLine::new(["sinfo", "--noheader", "--exact", "--all", "--format=%P|%l|%m"])
                .with(option("--clusters", "-M", "SBATCH_CLUSTERS"))
                .with(named.clone());
        Self::read(&sinfo.run("").unwrap_or_default(), named.is_some())
    }

    /// `sinfo` prints a line for each kind of node, and marks the default partition with a star.
    fn read(printed: &str, is_named: bool) -> Self {
        let mut limits = Self::default();
        for line in printed.lines() {
            if let [name, time, memory] = line.split('|').collect::<Vec<_>>()[..]
                && (is_named || name.ends_with('*'))
            {
                limits.minutes = limits.minutes.into_iter().chain(minutes(time)).min();
                limits.megabytes = limits.megabytes.max(memory.trim_end_matches('+').parse().ok());
            }
        }
        limits
    }
}

/// Reads `[[DAYS-]HOURS:]MINUTES:SECONDS`. Anything else, such as `infinite`, is no limit.
fn minutes(time: &str) -> Option<u64> {
    let fields = time.rsplit(['-', ':']).zip([0, 1, 60, 1440]);
    fields.map(|(field, minutes)| Some(field.parse::<u64>().ok()? * minutes)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_are_those_of_the_default_partition_or_of_all_that_are_named() {
        let printed =
            "CLUSTER: east\nlong*|2-01:00:00|4000\nlong*|2-01:00:00|64000\ndebug|30:00|1\n";
        let limits = |minutes, megabytes| Limits { minutes, megabytes };
        assert_eq!(Limits::read(printed, false), limits(Some(2940), Some(64_000)));
        assert_eq!(Limits::read(printed, true), limits(Some(30), Some(64_000)));
        assert_eq!(Limits::read("main*|infinite|1\n", false), limits(None, Some(1)));
    }
}
