//! A tournament's ratings. Run with `--nocapture`, the simulation prints the rates in `docs/benchmarks.md`.

use outply_rating::ladder::Link;
use outply_rating::tournament::fit;

use crate::assert_near;
use crate::players::{Pairing, STYLES, rng};

const TRUTH: [f64; 4] = [-150.0, -20.0, 40.0, 130.0];
const ROUND_ROBIN: [(usize, usize); 6] = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)];

#[test]
fn intervals_cover_the_truth_93_to_97_times_in_100() {
    for (kind, meetings) in [("round robin", &ROUND_ROBIN[..]), ("gauntlet", &ROUND_ROBIN[..3])] {
        for style in STYLES {
            let pairings: Vec<_> = meetings
                .iter()
                .map(|&(a, b)| (a, b, Pairing::with_elo(style, TRUTH[a] - TRUTH[b])))
                .collect();
            let (mut rng, mut covered) = (rng(1), 0);
            for _ in 0..1000 {
                let play = |&(a, b, pairing): &(_, _, Pairing)| Link {
                    a,
                    b,
                    pentanomial: pairing.play(50, &mut rng),
                };
                let ratings = fit(4, &pairings.iter().map(play).collect::<Vec<_>>()).ratings;
                let rated = ratings.iter().flatten().zip(TRUTH);
                covered += rated
                    .filter(|(rating, truth)| (rating.elo_low..rating.elo_high).contains(truth))
                    .count();
            }
            println!("{kind}, {}: covers {:.4}", style.name, covered as f64 / 4000.0);
            assert!((3720..=3880).contains(&covered));
        }
    }
}

#[test]
fn a_player_without_a_point_leaves_the_others_ratings_as_they_were() {
    // A score of 75% is 190.8 Elo.
    let between = Link { a: 1, b: 2, pentanomial: [0, 0, 25, 0, 25] };
    let shut_out = |b| Link { a: 0, b, pentanomial: [50, 0, 0, 0, 0] };
    let alone = fit(3, std::slice::from_ref(&between)).ratings;
    let ratings = fit(3, &[shut_out(1), shut_out(2), between]).ratings;
    assert!(alone[0].is_none() && alone[1..] == ratings[1..]);
    assert_near(ratings[1].unwrap().elo, 95.4, 0.1);
    let weakest = ratings[0].unwrap();
    assert!(!weakest.bounded && weakest.elo_high < -550.0, "{weakest:?}");
}

#[test]
fn when_every_match_is_one_sided_no_player_has_a_closed_interval() {
    let sweep = |a, b| Link { a, b, pentanomial: [0, 0, 0, 0, 10] };
    for (winner, loser) in [(0, 1), (1, 0)] {
        let ratings = fit(2, &[sweep(winner, loser)]).ratings;
        let [winner, loser] = [winner, loser].map(|at| ratings[at].unwrap());
        assert!(!winner.bounded && !loser.bounded && winner.elo > loser.elo);
        // Wilson's interval for ten pairs of ten begins at 10 / (10 + 1.96²) = 0.722, which is 166 Elo.
        assert_near(winner.elo_low, 83.0, 5.0);
        assert_near(loser.elo_high, -winner.elo_low, 1e-6);
    }
    let chain = fit(3, &[sweep(1, 0), sweep(0, 2)]).ratings;
    assert!(chain.iter().flatten().all(|it| !it.bounded && it.elo_high - it.elo_low > 500.0));
}
