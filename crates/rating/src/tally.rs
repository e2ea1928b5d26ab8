//! The counts that a match keeps.

/// How a game ended for player A.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A won.
    Win,
    /// Neither won.
    Draw,
    /// B won.
    Loss,
}

/// The finished pairs of a match, from player A's side.
///
/// ```
/// use outply_rating::{Outcome, Tally};
///
/// let mut tally = Tally::default();
/// tally.add_pair(Outcome::Win, Outcome::Draw);
/// let summary = tally.summary(0);
/// assert_eq!(summary.score, 0.75);
/// assert!(summary.elo_low < 0.0, "one pair proves nothing");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Pairs in which A scored 0, ½, 1, 1½ and 2 points.
    pub pentanomial: [u64; 5],
    /// Games that A won.
    pub wins: u64,
    /// Games drawn.
    pub draws: u64,
    /// Games that A lost.
    pub losses: u64,
    /// Games that A lost by an illegal move.
    pub illegal_a: u64,
    /// Games that B lost by an illegal move.
    pub illegal_b: u64,
    /// Games that A lost by crashing, hanging or running out of time.
    pub forfeits_a: u64,
    /// Games that B lost by crashing, hanging or running out of time.
    pub forfeits_b: u64,
}

impl Tally {
    /// Counts the two games of one opening.
    pub fn add_pair(&mut self, first: Outcome, second: Outcome) {
        let mut half_points = 0;
        for outcome in [first, second] {
            let (games, worth) = match outcome {
                Outcome::Win => (&mut self.wins, 2),
                Outcome::Draw => (&mut self.draws, 1),
                Outcome::Loss => (&mut self.losses, 0),
            };
            *games += 1;
            half_points += worth;
        }
        self.pentanomial[half_points] += 1;
    }

    /// Adds another part of the same match.
    pub fn merge(&mut self, other: &Self) {
        let games = [
            (&mut self.wins, other.wins),
            (&mut self.draws, other.draws),
            (&mut self.losses, other.losses),
            (&mut self.illegal_a, other.illegal_a),
            (&mut self.illegal_b, other.illegal_b),
            (&mut self.forfeits_a, other.forfeits_a),
            (&mut self.forfeits_b, other.forfeits_b),
        ];
        for (count, more) in self.pentanomial.iter_mut().zip(other.pentanomial).chain(games) {
            *count = count.saturating_add(more);
        }
    }

    /// The number of pairs.
    pub fn pairs(&self) -> u64 {
        crate::pentanomial::pairs(&self.pentanomial)
    }

    /// The number of games.
    pub fn games(&self) -> u64 {
        self.pairs().saturating_mul(2)
    }

    /// Whether some match could have given these counts. Check a tally that came from elsewhere.
    pub fn is_consistent(&self) -> bool {
        let [ll, ld, level, wd, ww] = self.pentanomial.map(i128::from);
        // Level pairs are either two draws, or a win and a loss.
        let split = i128::from(self.wins) - 2 * ww - wd;
        (0..=level).contains(&split)
            && i128::from(self.losses) == 2 * ll + ld + split
            && i128::from(self.draws) == ld + wd + 2 * (level - split)
            && u64::try_from(2 * (ll + ld + level + wd + ww)).is_ok()
            && self.illegal_a.max(self.forfeits_a) <= self.losses
            && self.illegal_b.max(self.forfeits_b) <= self.wins
    }
}
