//! An example under each command's `--help`.

use clap::Command;

/// Each is shown by the command that its first words name.
const EXAMPLES: &[&str] = &[
    "train --run runs/a --minutes 30 --set grpo.beta=0.05",
    "pretrain --games games.pgn.zst --min-rating 2200 --run runs/base",
    "pairs --policy runs/base@latest --count 50000 --out pairs.jsonl",
    "dpo --init runs/base@latest --pairs pairs.jsonl",
    "reward-model --init runs/base@latest --pairs pairs.jsonl",
    "sweep --run runs/beta --init runs/a@reference --vary grpo.beta=0,0.01,0.1 --seeds 3 --minutes 1",
    "learner --run runs/a --listen 0.0.0.0:7400 --token-file token",
    "actor --learner https://learner:7400 --token-file token",
    "evaluator --learner https://learner:7400 --token-file token",
    "cluster up --scheduler slurm --run runs/a --actors 32",
    "cluster status --scheduler slurm --run runs/a",
    "cluster down --scheduler slurm --run runs/a",
    "certificate --token-file token --out outply.crt",
    "checkpoints list runs/a",
    "checkpoints show runs/a@best",
    "checkpoints pull runs/a@best --out best.safetensors",
    "checkpoints rate runs/a@best --games 100",
    "checkpoints push runs/a s3://bucket/a",
    "status runs/a",
    "dashboard runs/a runs/b",
    "eval match --a runs/a@best --b stockfish:elo=1400 --games 100",
    "eval tournament --players runs/a@best runs/b@best stockfish:depth=1 --games 200 --pgn games.pgn",
    "eval weaknesses --player runs/a@best --pgn worst.pgn",
    "eval stats --pentanomial 10,40,100,60,20 --sprt 0,5",
    "eval games-needed --elo 20",
    "eval ladder --player runs/a@best --games 20",
    "eval puzzles --player runs/a@best --puzzles puzzles.csv",
    "env tasks --count 50 --seed 0 --out tasks.jsonl",
    "env check",
    "env serve --listen 127.0.0.1:7500",
    "env eval --base-url http://127.0.0.1:8080/v1 --model NAME --out runs/llm",
    "env summarize runs/llm",
    "uci runs/a@best",
    "reward --fen '6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1' --move a1a8",
    "reward-gallery --policy runs/a@reference --set reward.repetition=2",
    "data inspect games.pgn.zst",
    "features --json",
    "book generate --count 5000 --seed 1 --out book.pgn",
    "bench --init runs/a@reference --seconds 30",
    "doctor --device cuda",
    "completions bash",
];

/// `path` is the words that lead to `command`, each followed by a space.
pub fn with_examples(command: Command, path: &str) -> Command {
    if command.has_subcommands() {
        return command.mut_subcommands(|inner| {
            let path = format!("{path}{} ", inner.get_name());
            with_examples(inner, &path)
        });
    }
    match EXAMPLES.iter().find(|example| format!("{example} ").starts_with(path)) {
        Some(example) => command.after_help(format!("Example:\n  outply {example}")),
        None => command,
    }
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::Cli;

    fn check(arguments: &str) {
        let words = shlex::split(&format!("outply {arguments}")).unwrap();
        if let Err(error) = Cli::try_parse_from(words) {
            panic!("outply {arguments}\n{error}");
        }
    }

    #[test]
    fn every_command_has_an_example_that_parses() {
        EXAMPLES.iter().copied().for_each(check);
        let mut commands = vec![with_examples(Cli::command(), "")];
        while let Some(command) = commands.pop() {
            assert!(command.has_subcommands() || command.get_after_help().is_some(), "{command}");
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
