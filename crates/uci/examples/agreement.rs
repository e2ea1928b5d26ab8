//! Measures how often cheap searches order moves as a deep search does, and what each costs.
//!
//! `cargo run --release -p outply-uci --example agreement [POSITIONS]`

use std::error::Error;

use outply_chess::{Centipawns, Openings};
use outply_uci::{Engine, EngineCommand, Limit, Pool, Search, find_stockfish};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Scores = Vec<Vec<Centipawns>>;

const DEEP: u32 = 12;
const MIN_GAP: i32 = 50;
/// The cheap searches are repeated, since the kernel counts CPU time in hundredths of a second.
const ROUNDS: usize = 20;

/// Positions of shallow self-play, each with 2 to 8 moves drawn from those that are not far worse
/// than the best, or from all moves, in turn: as a trained and an untrained policy would draw them.
fn groups(pool: &Pool, count: usize) -> Result<Vec<Search>> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut groups = Vec::new();
    for (index, mut game) in Openings::new(1).enumerate() {
        let mut group = None;
        for _ in 0..=index % 80 {
            if game.ending().is_some() {
                break;
            }
            let search =
                Search { moves: game.legal_moves().to_vec(), game: game.clone(), depth: 3 };
            let scores = pool.submit(vec![search.clone()]).wait()?.remove(0);
            let within = |gap: i32| -> Vec<_> {
                let floor = scores.iter().max().map_or(0, |best| best.get() - gap);
                let scored = search.moves.iter().zip(&scores);
                scored.filter(|(_, cp)| cp.get() >= floor).map(|(&m, _)| m).collect()
            };
            game.play(*within(30).choose(&mut rng).expect("the best move is among them"));
            let candidates = within(if index % 2 == 0 { 300 } else { 20_000 });
            let moves = candidates.sample(&mut rng, 2 + index % 7).copied().collect();
            group = Some(Search { moves, ..search });
        }
        groups.extend(group.filter(|group| group.moves.len() > 1));
        if groups.len() == count {
            break;
        }
    }
    Ok(groups)
}

fn together(pool: &Pool, groups: &[Search], depth: u32) -> Result<Scores> {
    Ok(pool.submit(groups.iter().map(|g| Search { depth, ..g.clone() }).collect()).wait()?)
}

fn among_all_moves(pool: &Pool, groups: &[Search]) -> Result<Scores> {
    let widen = |g: &Search| Search { moves: g.game.legal_moves().to_vec(), depth: 1, ..g.clone() };
    let scores = pool.submit(groups.iter().map(widen).collect()).wait()?;
    let kept = groups.iter().zip(scores).map(|(group, scores)| {
        let place = |m| group.game.legal_moves().iter().position(|legal| legal == m);
        group.moves.iter().filter_map(place).map(|index| scores[index]).collect()
    });
    Ok(kept.collect())
}

fn after_each_move(engine: &mut Engine, groups: &[Search], depth: u32) -> Result<Scores> {
    let mut score = |group: &Search, played| -> Result<Centipawns> {
        let mut game = group.game.clone();
        game.play(played);
        if let Some(ending) = game.ending() {
            return Ok(ending.winner().map_or(Centipawns::DRAW, |_| Centipawns::MATE));
        }
        engine.new_game(&Default::default())?;
        let reply = engine.best_move(&game, &Limit::Depth(depth), &Default::default())?;
        Ok(-reply.score.ok_or("the engine gave no score")?)
    };
    groups.iter().map(|g| g.moves.iter().map(|&played| score(g, played)).collect()).collect()
}

/// For each group: the pairs that the deep search holds apart, and those that `cheap` orders alike.
fn agreement(cheap: &Scores, deep: &Scores) -> Vec<(f64, f64)> {
    let count = |(cheap, deep): (&Vec<Centipawns>, &Vec<Centipawns>)| {
        let pairs = (0..deep.len()).flat_map(|a| (0..deep.len()).map(move |b| (a, b)));
        let apart: Vec<_> =
            pairs.filter(|&(a, b)| deep[a].get() - deep[b].get() >= MIN_GAP).collect();
        (apart.len() as f64, apart.iter().filter(|&&(a, b)| cheap[a] > cheap[b]).count() as f64)
    };
    cheap.iter().zip(deep).map(count).collect()
}

/// User and system time of this process and of the children that have ended, in milliseconds.
fn cpu_millis() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks = fields.skip(11).take(4).map(str::parse::<f64>);
    Ok(ticks.sum::<std::result::Result<f64, _>>()? * 10.0)
}

/// Prints one row. An engine's CPU time is known once it ends, so each row starts its own.
fn report<E>(
    name: &str,
    deep: &Scores,
    start: impl Fn() -> Result<E>,
    score: impl Fn(&mut E) -> Result<Scores>,
) -> Result<()> {
    let before = cpu_millis()?;
    drop(start()?);
    let started = cpu_millis()?;
    let mut engine = start()?;
    let rounds = (0..ROUNDS).map(|_| score(&mut engine)).collect::<Result<Vec<_>>>()?;
    drop(engine);
    let cost = (cpu_millis()? - started - (started - before)) / (ROUNDS * deep.len()) as f64;

    let groups = agreement(&rounds[0], deep);
    let pairs: f64 = groups.iter().map(|(pairs, _)| pairs).sum();
    let share = groups.iter().map(|(_, alike)| alike).sum::<f64>() / pairs;
    // Pairs of one position are not independent, so the error is taken over positions.
    let squares: f64 = groups.iter().map(|(pairs, alike)| (alike - share * pairs).powi(2)).sum();
    let (share, error) = (100.0 * share, 196.0 * squares.sqrt() / pairs);
    println!("{name:<30} {share:.1}% ± {error:.1} of {pairs} pairs   {cost:.2} CPU ms a position");
    Ok(())
}

fn main() -> Result<()> {
    let count = std::env::args().nth(1).map_or(Ok(150), |text| text.parse())?;
    let path = find_stockfish(None)?;
    let pool = || -> Result<_> { Ok(Pool::start(&path, 1)?) };
    let engine = || -> Result<_> {
        Ok(Engine::start(&EngineCommand::program(&path).with_option("Hash", 1))?)
    };
    let groups = groups(&pool()?, count)?;
    let deep = after_each_move(&mut engine()?, &groups, DEEP)?;
    println!("{count} positions; moves {MIN_GAP} cp or more apart at depth {DEEP} after the move");
    for depth in 1..=4 {
        report(&format!("root depth {depth}"), &deep, pool, |p| together(p, &groups, depth))?;
    }
    report("root depth 1, all legal moves", &deep, pool, |p| among_all_moves(p, &groups))?;
    report("depth 1 after each move", &deep, engine, |e| after_each_move(e, &groups, 1))
}
