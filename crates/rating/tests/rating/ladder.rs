//! The ladder's fit.

use outply_rating::ladder::{Link, Outside, Rating, Rung, fit};
use proptest::prelude::*;

use crate::{any_pentanomial, assert_near, seeded};

/// Pairs of independent coin tosses that score a half, and three quarters.
const LEVEL: [u64; 5] = [100, 0, 200, 0, 100];
const AHEAD: [u64; 5] = [25, 0, 150, 0, 225];
const BEHIND: [u64; 5] = [225, 0, 150, 0, 25];
/// 400·log10(3), the edge that scores three quarters.
const EDGE: f64 = 190.848_5;

fn rated(elo: f64, pentanomial: [u64; 5]) -> Rung {
    Rung { rating: Some(elo), pentanomial }
}

fn unrated(pentanomial: [u64; 5]) -> Rung {
    Rung { rating: None, pentanomial }
}

fn error(rating: Rating) -> f64 {
    (rating.elo_high - rating.elo_low) / 2.0
}

#[test]
fn results_that_match_one_rating_give_it_with_the_textbook_error() {
    let rungs = [rated(1500.0 - EDGE, AHEAD), rated(1500.0, LEVEL), rated(1500.0 + EDGE, BEHIND)];
    let fit = fit(&rungs, &[]).unwrap();
    assert_near(fit.player.elo, 1500.0, 0.01);
    // The information is Σ games·p·(1 − p) = 150 + 200 + 150.
    assert_near(error(fit.player), 1.96 * 400.0 / 10f64.ln() / 500f64.sqrt(), 0.05);
    assert!(fit.player.bounded && fit.outside.is_none() && !fit.rungs_disagree);
}

#[test]
fn doubt_about_an_unrated_rung_adds_to_the_players() {
    let rungs = [unrated(AHEAD), rated(1350.0, [0; 5])];
    let linked = fit(&rungs, &[Link { a: 0, b: 1, pentanomial: BEHIND }]).unwrap();
    assert_near(linked.rungs[0].unwrap().elo, 1350.0 - EDGE, 0.01);
    assert_near(linked.player.elo, 1350.0, 0.01);
    // Two equally noisy matches in a row.
    let direct = fit(&[rated(1350.0 - EDGE, AHEAD)], &[]).unwrap();
    assert_near(error(linked.player), 2f64.sqrt() * error(direct.player), 0.1);
}

#[test]
fn losing_or_winning_every_game_gives_only_a_bound() {
    let ladder = |pairs| fit(&[rated(1350.0, pairs), rated(1550.0, pairs)], &[]).unwrap();
    let (lost, won) = (ladder([10, 0, 0, 0, 0]), ladder([0, 0, 0, 0, 10]));
    assert_eq!((lost.outside, lost.player.bounded), (Some(Outside::Below), false));
    assert_eq!((won.outside, won.player.bounded), (Some(Outside::Above), false));
    assert!((1100.0..1200.0).contains(&lost.player.elo_high), "{lost:?}");
    assert_eq!((lost.player.elo_low, won.player.elo_high), (150.0, 2750.0));
}

#[test]
fn a_link_without_a_point_leaves_the_rating_open_below() {
    let rungs = [unrated(LEVEL), rated(1350.0, [0; 5])];
    let player = fit(&rungs, &[Link { a: 0, b: 1, pentanomial: [20, 0, 0, 0, 0] }]).unwrap().player;
    assert!(!player.bounded && (700.0..1100.0).contains(&player.elo_high), "{player:?}");
}

#[test]
fn draws_alone_leave_an_interval() {
    let player = fit(&[rated(1500.0, [0, 0, 10, 0, 0])], &[]).unwrap().player;
    assert_near(player.elo, 1500.0, 0.01);
    assert!(error(player) > 40.0, "{player:?}");
}

#[test]
fn rungs_that_contradict_each_other_widen_the_interval() {
    // One says 1400 and the other 1800.
    let fit = fit(&[rated(1400.0, LEVEL), rated(1800.0, LEVEL)], &[]).unwrap();
    assert_near(fit.player.elo, 1600.0, 0.01);
    assert!(fit.rungs_disagree && error(fit.player) > 200.0, "{fit:?}");
}

#[test]
fn what_cannot_be_rated_is_named() {
    let error = |rungs: &[Rung], links: &[Link]| fit(rungs, links).unwrap_err().to_string();
    assert!(error(&[], &[]).contains("nothing to rate"));
    assert!(error(&[rated(1350.0, [0; 5])], &[]).contains("nothing to rate"));
    assert!(error(&[unrated(LEVEL), rated(1350.0, [0; 5])], &[]).contains("no games tie"));
    assert!(error(&[rated(f64::NAN, LEVEL)], &[]).contains("not NaN"));
    let link = Link { a: 0, b: 1, pentanomial: LEVEL };
    assert!(error(&[rated(1350.0, LEVEL)], &[link]).contains("not 0 and 1"));
    assert_eq!(fit(&[unrated([0; 5]), rated(1350.0, LEVEL)], &[]).unwrap().rungs[0], None);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_results_give_finite_ordered_ratings(
        met in prop::array::uniform4(any_pentanomial()),
        linked in prop::array::uniform2(any_pentanomial()),
    ) {
        let rungs = [unrated(met[0]), unrated(met[1]), rated(1350.0, met[2]), rated(2850.0, met[3])];
        let links = [0, 1].map(|a| Link { a, b: a + 1, pentanomial: linked[a] });
        match fit(&rungs, &links) {
            Ok(fit) => {
                for rating in fit.rungs.into_iter().flatten().chain([fit.player]) {
                    prop_assert!(rating.elo_low <= rating.elo && rating.elo <= rating.elo_high);
                    prop_assert!(error(rating).is_finite());
                }
            }
            Err(_) => prop_assert!(met[2] == [0; 5] && met[3] == [0; 5]),
        }
    }
}
