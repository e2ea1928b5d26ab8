//! One game of a player against the opponent, from a task's position.

use outply_chess::shakmaty::{Color, Move};
use outply_chess::{Centipawns, Ending, Game, uci};
use outply_uci::Pool;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::rubric::{End, FinishedEpisode, MAX_ILLEGAL, Rubric};
use crate::{EnvError, Illegal, Score, Settings, Task, accuracy, prompt, read_reply};

/// What came of one reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The move in UCI notation, if the reply gave a legal one.
    #[serde(rename = "move")]
    pub played: Option<String>,
    /// Why it did not.
    pub illegal: Option<Illegal>,
    /// The grader's score for the player before the move.
    pub cp_before: Option<i32>,
    /// The same after it.
    pub cp_after: Option<i32>,
    /// From 0 to 100.
    pub accuracy: Option<f64>,
    /// The opponent's answer.
    pub opponent_move: Option<String>,
}

/// An episode. The same task, settings, replies and Stockfish version always give the same one.
#[derive(Clone, Debug)]
pub struct Episode {
    settings: Settings,
    game: Game,
    player: Color,
    seed: u64,
    start_cp: i32,
    /// The grader's score of the present position, for the player.
    cp: i32,
    turns: Vec<Turn>,
    observation: String,
    score: Option<Score>,
}

impl Episode {
    /// Begins an episode, in which the player has the side to move.
    pub fn reset(task: &Task, settings: Settings, engines: &Pool) -> Result<Self, EnvError> {
        let (game, settings) = (task.game()?, settings.checked()?);
        let mut episode = Self {
            observation: prompt::position(&game, &settings.show),
            player: game.turn(),
            settings,
            game,
            seed: task.seed,
            start_cp: 0,
            cp: 0,
            turns: Vec::new(),
            score: None,
        };
        episode.cp = episode.grade(engines)?;
        episode.start_cp = episode.cp;
        Ok(episode)
    }

    /// The next message for the player.
    pub fn observation(&self) -> &str {
        &self.observation
    }

    /// The game so far.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// One for each reply so far.
    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// The reward, once the episode is over.
    pub fn score(&self) -> Option<Score> {
        self.score
    }

    /// Takes the player's reply, and answers it. After an error nothing has changed.
    pub fn step(&mut self, reply: &str, is_cut_off: bool, engines: &Pool) -> Result<(), EnvError> {
        if self.score.is_some() {
            return Err(EnvError::Invalid("the episode is over; reset to begin another".into()));
        }
        match if is_cut_off { Err(Illegal::CutOff) } else { read_reply(&self.game, reply) } {
            Ok(played) => *self = self.clone().play(played, engines)?,
            Err(why) => {
                self.turns.push(Turn { illegal: Some(why), ..Turn::default() });
                self.observation = prompt::try_again(why, self.illegal());
                if self.illegal() == MAX_ILLEGAL {
                    self.finish(End::IllegalReplies);
                }
            }
        }
        Ok(())
    }

    /// Ends the episode, as given up if it is not over yet.
    pub fn close(mut self) -> Score {
        self.score.unwrap_or_else(|| self.finish(End::Abandoned))
    }

    fn play(mut self, played: Move, engines: &Pool) -> Result<Self, EnvError> {
        let (before, repeats) = (self.cp, self.game.facts(played).repeats);
        self.game.play(played);
        self.cp = self.grade(engines)?;
        // The guarded grader sees no history, so it has to be told that repeating throws a lead away.
        let after = if repeats && self.settings.rubric == Rubric::Guarded {
            self.cp.min(0)
        } else {
            self.cp
        };
        let mut turn = Turn {
            played: Some(uci(played)),
            cp_before: Some(before),
            cp_after: Some(after),
            accuracy: Some(accuracy(before, after)),
            ..Turn::default()
        };
        let is_last =
            self.turns.len() - self.illegal() + 1 == self.settings.max_agent_moves as usize;
        if self.game.ending().is_none() && !is_last {
            let answer = self.opponent(engines)?;
            let san = self.game.san(answer);
            self.game.play(answer);
            self.cp = self.grade(engines)?;
            self.observation =
                format!("I play {san}.\n{}", prompt::position(&self.game, &self.settings.show));
            turn.opponent_move = Some(uci(answer));
        }
        self.turns.push(turn);
        let end = self.game.ending().map(|ending| match ending {
            Ending::Checkmate { winner } if winner == self.player => End::Won,
            Ending::Checkmate { .. } => End::Lost,
            Ending::Stalemate | Ending::InsufficientMaterial => End::Drawn,
            Ending::FiftyMoves | Ending::Repetition => End::Repetition,
        });
        if let Some(end) = end.or(is_last.then_some(End::MoveLimit)) {
            self.finish(end);
        }
        Ok(self)
    }

    fn opponent(&self, engines: &Pool) -> Result<Move, EnvError> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(self.game.moves().len() as u64);
        if rng.random_bool(self.settings.opponent_random_move_prob) {
            return Ok(*self.game.legal_moves().choose(&mut rng).expect("the game is not over"));
        }
        Ok(engines.best(&self.game, self.settings.opponent_depth)?.0)
    }

    /// The player's score in the present position.
    ///
    /// The guarded grader is given no history. With it, a lost position in which a repetition is at hand
    /// would score as a draw.
    fn grade(&self, engines: &Pool) -> Result<i32, EnvError> {
        let mut game = self.game.clone();
        if self.settings.rubric == Rubric::Guarded {
            let board: Vec<_> = game.fen().split(' ').take(4).map(String::from).collect();
            game = Game::from_fen(&board.join(" ")).unwrap_or(game);
        }
        let for_mover = match game.ending() {
            Some(Ending::Checkmate { .. }) => Centipawns::MATED,
            Some(_) => Centipawns::DRAW,
            None => engines.best(&game, self.settings.grader_depth)?.1,
        };
        Ok(if game.turn() == self.player { for_mover } else { -for_mover }.get())
    }

    fn illegal(&self) -> usize {
        self.turns.iter().filter(|turn| turn.illegal.is_some()).count()
    }

    fn finish(&mut self, end: End) -> Score {
        self.observation = "The game is over.".into();
        *self.score.insert(self.settings.rubric.score(FinishedEpisode {
            end,
            start_cp: self.start_cp,
            final_cp: self.cp,
            accuracies: self.turns.iter().filter_map(|turn| turn.accuracy).collect(),
            max_moves: self.settings.max_agent_moves as usize,
            illegal: self.illegal(),
        }))
    }
}
