//! The manual's commands work, and the output that it shows is the real output.
//!
//! `OUTPLY_MANUAL=FOLDER` tries the README and docs/ of another checkout, such as the last release's.

use std::path::PathBuf;

use crate::rig::*;

/// These take `--dry-run`, which checks their settings.
const PLANS: [&str; 8] =
    ["train", "pretrain", "dpo", "reward-model", "sweep", "learner", "cluster up", "cluster down"];
/// These serve until they are stopped, take minutes, or need another machine or program. Their own tests run them.
const ONLY_PARSED: [&str; 13] = [
    "checkpoints rate",
    "--rate",
    "--elo 1200",
    "outply actor",
    "outply evaluator",
    "outply dashboard",
    "cluster status",
    "env serve",
    "eval ladder",
    "--replay",
    "://",
    "uci:",
    "cuda",
];
/// These work once the reader has added some code, or has trained the decoder, as its own test does.
const EXTENSIONS: [&str; 4] = ["model.design=mlp", "reward.check", "arguments.rank", "decoder.py"];
/// The value that each of these flags gets, so that the command takes a moment.
const SMALLER: [(&str, &str); 4] =
    [("--games", "2"), ("--count", "2"), ("--seconds", "0.2"), ("--groups", "20")];

/// The text of each code block in a language.
fn blocks(language: &str) -> Vec<String> {
    let root = std::env::var_os("OUTPLY_MANUAL").map_or(project(""), PathBuf::from);
    let mut pages: Vec<_> =
        root.join("docs").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|kind| kind == "md"));
    pages.sort();
    pages.push(root.join("README.md"));
    let text: String = pages.iter().map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let starts =
        text.split(&format!("```{language}\n")).skip(1).map(String::from).collect::<Vec<_>>();
    starts.iter().map(|rest| rest.split("```").next().unwrap().replace("\\\n", " ")).collect()
}

/// A folder with the files that the manual's examples name, and the finished run `run`.
fn furnished() -> Scratch {
    let scratch = Scratch::trained();
    for book in ["games.pgn.zst", "a.pgn.zst", "b.pgn.zst", "openings.epd", "book.pgn"] {
        scratch.json(&format!("book generate --count 20 --out {book}"));
    }
    scratch.json("env tasks --count 2 --out tasks.jsonl");
    scratch.json("checkpoints pull run@best --out best.safetensors");
    scratch.json("checkpoints pull run@best --out model.safetensors");
    let class = blocks("python").into_iter().find(|block| block.contains("class Net("));
    scratch.write("net.py", class.unwrap_or_default());
    let puzzle = "PuzzleId,FEN,Moves\n1,6k1/5ppp/8/8/8/8/r7/1R4K1 b - - 0 1,a2a3 b1b8\n";
    scratch.write("lichess_db_puzzle.csv.zst", zstd::encode_all(puzzle.as_bytes(), 0).unwrap());
    scratch.text(scratch.program("cp", "-r").args(["configs", "examples"].map(project)).arg("."));
    scratch
}

/// Makes the runs that a command reads. A run that it writes is new each time.
fn prepare_runs(scratch: &Scratch, words: &[String]) {
    let _ = std::fs::remove_dir_all(scratch.path("runs"));
    std::fs::create_dir(scratch.path("runs")).unwrap();
    for pair in words.windows(2).filter(|pair| !["--run", "--out"].contains(&&*pair[0])) {
        let run = pair[1].split('@').next().unwrap();
        if run.starts_with("runs/") && !scratch.path(run).exists() {
            scratch.text(&mut scratch.program("cp", &format!("-r run {run}")));
        }
    }
}

#[test]
fn every_command_in_the_manual_works() {
    let (scratch, text) = (furnished(), blocks("sh").concat());
    let mut commands = Vec::new();
    for line in text.lines().filter(|line| line.starts_with("outply ")) {
        let words = shlex::split(&line.replace("RUN@", "run@")).unwrap().into_iter();
        let words: Vec<_> =
            words.take_while(|word| !["|", ">", "&", "&&", "…"].contains(&&**word)).collect();
        if !commands.contains(&words) {
            commands.push(words);
        }
    }
    // The manual's `python3` has python-chess.
    let python = PathBuf::from(std::env::var("OUTPLY_TEST_PYTHON").unwrap());
    let path = format!("{}:{}", python.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let variables = [("OUTPLY_TOKEN", "secret".to_string()), ("PATH", path)];
    let (mut ran, mut failed) = (0, Vec::new());
    for mut words in commands {
        let line = words.join(" ");
        let is_plan =
            PLANS.iter().any(|plan| format!("{line} ").starts_with(&format!("outply {plan} ")));
        let has = |parts: &[&str]| parts.iter().any(|part| line.contains(part));
        if has(&EXTENSIONS) || has(&ONLY_PARSED) && !is_plan {
            // Help is printed only if all that comes before it has been understood.
            words.push("--help".into());
        } else if is_plan {
            words.extend((!line.contains("--dry-run")).then(|| "--dry-run".into()));
        } else {
            for at in 1..words.len() {
                if let Some((_, value)) = SMALLER.iter().find(|(flag, _)| *flag == words[at - 1]) {
                    words[at] = value.to_string();
                }
            }
            let more = [
                ("eval weaknesses", "--games=2"),
                ("env eval", "--max-agent-moves=1"),
                ("reward-gallery", "--groups=20"),
            ];
            let more = more.into_iter().filter(|(command, flag)| {
                has(&[command]) && !has(&[flag.split('=').next().unwrap()])
            });
            words.extend(more.map(|(_, flag)| flag.into()));
        }
        // A summary is of the episodes that the command before it has played.
        if !line.contains("env summarize") {
            prepare_runs(&scratch, &words);
        }
        let mut process =
            scratch.spawn(scratch.command("").args(&words[1..]).envs(variables.clone()));
        ran += usize::from(!words.contains(&"--help".into()));
        if process.status() != Some(0) {
            failed.push(format!("{line}\n{}", process.log()));
        }
    }
    assert!(failed.is_empty() && ran > 30, "{ran} were run:\n{}", failed.join("\n"));
}

/// A `console` block is a command after `$ outply`, and then all that it prints. Output that differs
/// from run to run does not belong in one.
#[test]
fn every_console_block_shows_what_its_command_prints() {
    let blocks = blocks("console");
    for (command, shown) in blocks.iter().map(|block| block.split_once('\n').unwrap()) {
        let scratch = Scratch::new();
        let printed =
            scratch.text(&mut scratch.command(command.strip_prefix("$ outply ").unwrap()));
        assert_eq!(printed, shown, "{command}");
    }
    assert!(blocks.len() >= 2);
}
