//! How a reward's advantages differ from the sound reward's.

/// Advantages closer than this are equal.
const TIE: f32 = 1e-5;

/// A distinct move of a group.
#[derive(Clone, Copy, Debug)]
pub struct Ranked {
    /// How many of the group's samples it is.
    pub count: usize,
    /// Its advantage under the sound reward.
    pub sound: f32,
    /// Its advantage under the reward in question.
    pub advantage: f32,
}

/// What a reward makes of one group that is not flat under the sound reward.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Distortion {
    /// The best move's advantage less the second best's.
    pub top_gap: f64,
    /// The worst move's share of Σ|A|. Advantages sum to 0, so this is at most a half.
    pub worst_share: f64,
    /// Pairs of moves that it orders against the sound reward.
    pub inversions: u64,
    /// The mean over the samples of |A − sound A|.
    pub distance: f64,
}

impl Distortion {
    /// Measures a group of two or more distinct moves.
    pub fn of(moves: &[Ranked]) -> Self {
        let mut order = moves.to_vec();
        order.sort_by(|a, b| b.advantage.total_cmp(&a.advantage));
        let [first, second, ..] = order[..] else { return Self::default() };
        let sum = |of: fn(&Ranked) -> f32, moves: &[Ranked]| {
            moves.iter().map(|each| each.count as f64 * f64::from(of(each))).sum::<f64>()
        };
        let size = |moves| sum(|each| each.advantage.abs(), moves);
        let inverted = |a: &Ranked| {
            let against = |b: &&Ranked| a.sound > b.sound + TIE && a.advantage < b.advantage - TIE;
            moves.iter().filter(against).count() as u64
        };
        Self {
            top_gap: (first.advantage - second.advantage).into(),
            worst_share: size(&order[order.len() - 1..]) / size(&order).max(f64::MIN_POSITIVE),
            inversions: moves.iter().map(inverted).sum(),
            distance: sum(|each| (each.advantage - each.sound).abs(), moves) / sum(|_| 1.0, moves),
        }
    }
}
