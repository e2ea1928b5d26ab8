//! Real and faulty engines for the tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use outply_chess::{Game, Openings};
use outply_uci::{EngineCommand, Search, Timeouts, find_stockfish};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub fn stockfish() -> PathBuf {
    find_stockfish(None).unwrap()
}

/// A shell script run as an engine. `$HERE` is its own directory and `$STOCKFISH` the real engine.
pub struct Script(TempDir);

impl Script {
    pub fn new(body: &str) -> Self {
        let script = Self(TempDir::new().unwrap());
        let (here, real) = (script.0.path().display(), stockfish());
        let head = format!("HERE='{here}' STOCKFISH='{}'; echo $$ >>$HERE/pids", real.display());
        fs::write(script.path("engine.sh"), format!("{head}\n{body}\n")).unwrap();
        script
    }

    /// Real Stockfish, with its process id on record.
    pub fn real() -> Self {
        Self::new("exec $STOCKFISH")
    }

    /// Real Stockfish, with its input on record.
    pub fn recorded() -> Self {
        Self::new(
            r#"while read -r line; do echo "$line" >>$HERE/input; echo "$line"; done | $STOCKFISH"#,
        )
    }

    /// An engine that shakes hands properly and runs `fault` when it is told to search.
    pub fn on_go(fault: &str) -> Self {
        Self::new(&format!(
            "while read -r line; do case $line in
                uci) echo id name Faulty Stockfish
                     echo option name Hash type spin default 1 min 1 max 9
                     echo option name MultiPV type spin default 1 min 1 max 500
                     echo uciok;;
                isready) echo readyok;;
                quit) exit;;
                go*) {fault};;
            esac; done"
        ))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn line(&self) -> String {
        format!("sh '{}'", self.path("engine.sh").display())
    }

    pub fn command(&self) -> EngineCommand {
        EngineCommand::parse(&self.line()).unwrap()
    }

    /// The command, giving up on a search after `millis`.
    pub fn impatient(&self, millis: u64) -> EngineCommand {
        let wait = Duration::from_millis(millis);
        self.command().with_timeouts(Timeouts { grace: wait, untimed: wait, ..Timeouts::default() })
    }

    pub fn input(&self) -> String {
        fs::read_to_string(self.path("input")).unwrap()
    }

    /// The id of each process that has run the script, oldest first.
    pub fn pids(&self) -> Vec<Pid> {
        let text = fs::read_to_string(self.path("pids")).unwrap_or_default();
        text.lines().map(|line| Pid::from_raw(line.parse().unwrap()).unwrap()).collect()
    }

    pub fn signal_newest(&self, signal: Signal) {
        kill_process(*self.pids().last().unwrap(), signal).unwrap();
    }
}

pub fn is_running(pid: Pid) -> bool {
    let stat = Path::new("/proc").join(pid.as_raw_pid().to_string()).join("stat");
    fs::read_to_string(stat).is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn eventually(claim: &str, holds: impl Fn() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("it never became true that {claim}");
}

pub fn game(fen: Option<&str>, moves: &str) -> Game {
    let mut game = fen.map_or_else(Game::new, |fen| Game::from_fen(fen).unwrap());
    moves.split_whitespace().for_each(|text| game.play_uci(text).unwrap());
    game
}

pub fn search(game: Game, moves: &str, depth: u32) -> Search {
    let moves = moves.split_whitespace().map(|text| game.parse_uci(text).unwrap()).collect();
    Search { game, moves, depth }
}

/// Searches as training makes them: a few moves at depth 2, and now and then all at depth 1.
pub fn varied_searches(count: usize) -> Vec<Search> {
    let searches = Openings::new(7).take(count).enumerate().map(|(index, game)| {
        let (width, depth) = if index % 5 == 0 { (usize::MAX, 1) } else { (2 + index % 7, 2) };
        Search { moves: game.legal_moves().iter().copied().take(width).collect(), game, depth }
    });
    searches.collect()
}
