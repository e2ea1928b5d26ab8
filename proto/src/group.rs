//! Checking what actors send against the rules of chess.

use std::collections::BTreeSet;

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game, MoveIndex};

use crate::wire::{self, Sampling};

/// The least log-probability that a sample may state. A move that is less likely has no `f32` weight beside
/// the others, and is drawn only to fill a group of distinct moves.
pub const MIN_LOG_PROBABILITY: f32 = -100.0;
/// Gumbel noise made from an `f32` stays below this.
const MAX_THRESHOLD: f32 = 20.0;

/// Why a group was not trained on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// The batch answers no open rollout request, or holds something other than what was requested.
    #[error("it was not requested, or has already been delivered")]
    Unrequested,
    /// The batch names weights other than those its request came with.
    #[error("it names a policy version that its request was not given")]
    Version,
    /// The FEN or the history is not chess, or the game is over.
    #[error("its position cannot arise, or has no legal move")]
    Position,
    /// The number of moves is not the run's group size.
    #[error("it does not hold grpo.group_size moves")]
    Size,
    /// A move contradicts its legality, the mask or the kept set.
    #[error("a move contradicts its stated legality, the legal mask or the kept set")]
    Move,
    /// A number is not finite, or out of its range.
    #[error("a number is not finite or is out of range")]
    Number,
    /// Two samples of the same move disagree.
    #[error("its scores contradict each other")]
    Reward,
}

impl Rejection {
    /// A word for a metric's label.
    pub fn label(self) -> &'static str {
        match self {
            Self::Unrequested => "order",
            Self::Version => "version",
            Self::Position => "position",
            Self::Size => "size",
            Self::Move => "move",
            Self::Number => "number",
            Self::Reward => "reward",
        }
    }
}

/// One drawn move, and its score.
#[derive(Clone, Copy, Debug)]
pub struct DrawnMove {
    /// The policy's output that was drawn.
    pub index: MoveIndex,
    /// The move, or `None` if it is illegal.
    pub played: Option<Move>,
    /// Its log-probability under the policy that drew it.
    pub log_probability: f32,
    /// Its score for the mover, if it is legal.
    pub cp: Option<Centipawns>,
}

/// A position, and the moves that the policy drew in it.
#[derive(Clone, Debug)]
pub struct ScoredGroup {
    /// The position.
    pub game: Game,
    /// The drawn moves.
    pub samples: Vec<DrawnMove>,
    /// The moves that top-k kept, if it is on. They include every sample.
    pub kept: Option<Vec<MoveIndex>>,
    /// [`wire::Group::threshold`], which is set if the moves were drawn without replacement.
    pub threshold: Option<f32>,
    /// The samples' mean loss against the engine's best move, where that was measured.
    pub centipawns_lost: Option<f32>,
}

fn ensure(holds: bool, otherwise: Rejection) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn index(number: u32) -> Result<MoveIndex, Rejection> {
    MoveIndex::new(number).ok_or(Rejection::Move)
}

impl ScoredGroup {
    /// Replays a group, and checks that the policy could have drawn it.
    pub fn check(sent: &wire::Group, sampling: &Sampling) -> Result<Self, Rejection> {
        let game = sent.position.as_ref().ok_or(Rejection::Position)?.game()?;
        let kept = kept_set(&sent.kept, &game, sampling)?;
        let choices = kept.as_ref().map_or(available(&game, sampling), Vec::len);
        check_draw(sent, sampling.group_size as usize, choices)?;
        let lost = sent.centipawns_lost;
        ensure(lost.is_none_or(|cp| (0.0..=20_000.0).contains(&cp)), Rejection::Number)?;

        let mut samples = Vec::with_capacity(sent.samples.len());
        for (at, sample) in sent.samples.iter().enumerate() {
            let index = index(sample.r#move)?;
            let played = game.legal_move(index);
            ensure(played.is_some() == sample.legal, Rejection::Move)?;
            ensure(sample.legal || !sampling.legal_mask, Rejection::Move)?;
            ensure(kept.as_ref().is_none_or(|kept| kept.contains(&index)), Rejection::Move)?;
            let plausible = (MIN_LOG_PROBABILITY..=0.0).contains(&sample.log_probability);
            ensure(plausible, Rejection::Number)?;
            let twin = sent.samples[..at].iter().find(|other| other.r#move == sample.r#move);
            let cp = Centipawns::new(sample.cp).ok_or(Rejection::Number)?;
            if sampling.playouts.is_some() {
                // Each sample has a game of its own, so twins may differ.
                let results = [Centipawns::MATE, Centipawns::DRAW, Centipawns::MATED];
                ensure(results.contains(&cp), Rejection::Number)?;
            } else {
                ensure(twin.is_none_or(|twin| twin == sample), Rejection::Reward)?;
            }
            let (log_probability, cp) = (sample.log_probability, sample.legal.then_some(cp));
            samples.push(DrawnMove { index, played, log_probability, cp });
        }
        Ok(Self { game, samples, kept, threshold: sent.threshold, centipawns_lost: lost })
    }
}

/// Checks that the samples could have been drawn from `choices` moves, with replacement or without.
fn check_draw(sent: &wire::Group, size: usize, choices: usize) -> Result<(), Rejection> {
    let Some(threshold) = sent.threshold else {
        return ensure(sent.samples.len() == size, Rejection::Size);
    };
    ensure(sent.samples.len() == size.min(choices), Rejection::Size)?;
    ensure(threshold <= MAX_THRESHOLD, Rejection::Number)?;
    let moves: BTreeSet<u32> = sent.samples.iter().map(|sample| sample.r#move).collect();
    ensure(moves.len() == sent.samples.len(), Rejection::Move)
}

/// How many moves the policy chooses among, before top-k.
fn available(game: &Game, sampling: &Sampling) -> usize {
    if sampling.legal_mask { game.legal_moves().len() } else { MoveIndex::COUNT }
}

fn kept_set(
    sent: &[u32],
    game: &Game,
    sampling: &Sampling,
) -> Result<Option<Vec<MoveIndex>>, Rejection> {
    let Some(top_k) = sampling.top_k else {
        return ensure(sent.is_empty(), Rejection::Move).map(|()| None);
    };
    ensure(sent.len() == (top_k as usize).min(available(game, sampling)), Rejection::Move)?;
    let mut kept = sent.iter().map(|&number| index(number)).collect::<Result<Vec<_>, _>>()?;
    kept.sort_unstable();
    ensure(kept.windows(2).all(|pair| pair[0] != pair[1]), Rejection::Move)?;
    let allowed = |&index| !sampling.legal_mask || game.legal_move(index).is_some();
    ensure(kept.iter().all(allowed), Rejection::Move)?;
    Ok(Some(kept))
}

/// A position with a score for each of its legal moves.
#[derive(Clone, Debug)]
pub struct ScoredPosition {
    /// The position.
    pub game: Game,
    /// In the order of [`Game::legal_moves`].
    pub scores: Vec<Centipawns>,
}

impl ScoredPosition {
    /// Replays a position, and checks that it scores each legal move once.
    pub fn check(sent: &wire::ScoredPosition) -> Result<Self, Rejection> {
        let game = sent.position.as_ref().ok_or(Rejection::Position)?.game()?;
        let legal = game.legal_moves();
        ensure(sent.moves.len() == legal.len() && sent.cp.len() == legal.len(), Rejection::Move)?;
        let score = |&played| {
            let at = sent.moves.iter().position(|&number| number == game.index(played).get());
            Centipawns::new(sent.cp[at.ok_or(Rejection::Move)?]).ok_or(Rejection::Number)
        };
        let scores = legal.iter().map(score).collect::<Result<_, _>>()?;
        Ok(Self { game, scores })
    }
}
