//! One conversation with a GUI.
//!
//! A move takes one forward pass, so there is no search thread. `go infinite` and `go ponder` work out
//! their move at once, and only its `bestmove` line waits.

use std::io::{self, BufRead, Write};

use outply_chess::Game;
use outply_model::{Policy, use_threads};
use rand_chacha::ChaCha8Rng;

use crate::server::answer::{Answer, answer};
use crate::server::command::{self, Command, Go};
use crate::server::options::Options;
use crate::server::score::has_opinion;

/// Complaints about one line, and characters in each, so that a huge bad line gets a short reply.
const MAX_COMPLAINTS: usize = 8;
const MAX_COMPLAINT_LENGTH: usize = 300;

/// A `bestmove` line that must not be sent yet.
struct Held {
    line: String,
    /// Whether only `stop` releases it, and not `ponderhit`.
    infinite: bool,
}

/// One conversation with a GUI.
pub struct Session<W> {
    name: String,
    policy: Policy,
    has_opinion: bool,
    defaults: Options,
    options: Options,
    rng: ChaCha8Rng,
    /// `None` after a refused position: a move for the one before would be a move for the wrong one.
    game: Option<Game>,
    held: Option<Held>,
    output: W,
}

impl<W: Write> Session<W> {
    /// `name` is what the engine calls itself. Its replies go to `output`.
    pub fn new(name: String, policy: Policy, options: Options, output: W) -> Self {
        use_threads(options.threads);
        // The first pass sets up libtorch's kernels. Pay for it before any clock runs. A class that fails here
        // does so again at `go`.
        let _ = policy.logits(&[&Game::new()]);
        let (rng, defaults, game) = (options.rng(), options.clone(), Some(Game::new()));
        Self {
            name,
            has_opinion: has_opinion(&policy),
            policy,
            defaults,
            options,
            rng,
            game,
            held: None,
            output,
        }
    }

    /// Answers commands until `quit` or the end of the input.
    pub fn serve(mut self, mut input: impl BufRead) -> io::Result<()> {
        loop {
            let line = command::read(&mut input)?;
            self.complain(&line.problems)?;
            match line.command {
                Command::Uci => self.introduce()?,
                Command::IsReady => self.say("readyok")?,
                Command::SetOption { name, value } => self.set(&name, &value)?,
                Command::NewGame => self.set_game(Some(Game::new()))?,
                Command::Position(game) => self.set_game(game.map(|game| *game))?,
                Command::Go(go) => self.go(&go)?,
                Command::PonderHit if self.held.as_ref().is_some_and(|held| held.infinite) => {}
                Command::Stop | Command::PonderHit => self.release()?,
                Command::Quit => return self.release(),
                Command::Nothing => {}
            }
        }
    }

    fn introduce(&mut self) -> io::Result<()> {
        self.say(&format!("id name {}", self.name))?;
        self.say("id author the outply contributors")?;
        self.defaults.declarations().iter().try_for_each(|line| self.say(line))?;
        self.say("uciok")
    }

    fn set(&mut self, name: &str, value: &str) -> io::Result<()> {
        match self.options.set(name, value) {
            Err(problem) => return self.complain(&[problem]),
            Ok(()) if name.eq_ignore_ascii_case("seed") => self.rng = self.options.rng(),
            Ok(()) => use_threads(self.options.threads),
        }
        Ok(())
    }

    fn set_game(&mut self, game: Option<Game>) -> io::Result<()> {
        self.game = game;
        self.release()
    }

    fn go(&mut self, go: &Go) -> io::Result<()> {
        // Each `go` gets exactly one `bestmove`, in order, even from a GUI that forgot to stop.
        self.release()?;
        let mut problems = Vec::new();
        let answer = match &self.game {
            None => Answer::none("no move, because the last position was refused; send another"),
            Some(game) => {
                let mut refuse = |error| problems.push(format!("searchmoves: {error}"));
                let named: Vec<_> = (go.search_moves.iter())
                    .filter_map(|text| game.parse_uci(text).map_err(&mut refuse).ok())
                    .collect();
                let allowed = |played| go.search_moves.is_empty() || named.contains(&played);
                answer(
                    (&self.policy, self.has_opinion),
                    game,
                    allowed,
                    &self.options,
                    &mut self.rng,
                )
                .map_err(io::Error::other)?
            }
        };
        self.complain(&problems)?;
        answer.info.iter().try_for_each(|line| self.say(line))?;
        self.held = Some(Held { line: answer.best_move, infinite: go.infinite });
        if go.infinite || go.ponder { Ok(()) } else { self.release() }
    }

    fn release(&mut self) -> io::Result<()> {
        self.held.take().map_or(Ok(()), |held| self.say(&held.line))
    }

    fn complain(&mut self, problems: &[String]) -> io::Result<()> {
        problems.iter().take(MAX_COMPLAINTS).try_for_each(|problem| {
            let printable = problem.chars().filter(|character| !character.is_control());
            let text: String = printable.take(MAX_COMPLAINT_LENGTH).collect();
            self.say(&format!("info string {text}"))
        })
    }

    fn say(&mut self, line: &str) -> io::Result<()> {
        writeln!(self.output, "{line}")?;
        self.output.flush()
    }
}
