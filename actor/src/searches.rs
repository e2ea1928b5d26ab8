//! The searches of a batch of positions. Whoever adds one gets an id, and later reads its scores by that id.

use std::ops::Index;

use outply_chess::Centipawns;
use outply_uci::{EngineError, Pending, Search};

/// Who gives a search's scores.
#[derive(Clone, Copy)]
pub enum Scorer {
    Engine,
    RewardModel,
    /// A move's score is the result of a game that is played out after it.
    Playouts,
}

#[derive(Clone, Copy)]
pub struct SearchId(Scorer, usize);

/// Searches that have not been started.
#[derive(Default)]
pub struct Searches {
    for_engine: Vec<Search>,
    for_judge: Vec<Search>,
}

impl Searches {
    pub fn add(&mut self, scorer: Scorer, search: Search) -> SearchId {
        let searches = match scorer {
            Scorer::Engine => &mut self.for_engine,
            Scorer::RewardModel | Scorer::Playouts => &mut self.for_judge,
        };
        searches.push(search);
        SearchId(scorer, searches.len() - 1)
    }

    /// Hands the engine's searches to `submit`, and the others to `judge` while the engines work.
    pub fn start<E>(
        self,
        submit: impl FnOnce(Vec<Search>) -> Pending,
        judge: impl FnOnce(&[Search]) -> Result<Vec<Vec<Centipawns>>, E>,
    ) -> Result<RunningSearches, E> {
        let by_engine = submit(self.for_engine);
        let by_judge = if self.for_judge.is_empty() { Vec::new() } else { judge(&self.for_judge)? };
        Ok(RunningSearches { by_engine, by_judge })
    }
}

pub struct RunningSearches {
    by_engine: Pending,
    by_judge: Vec<Vec<Centipawns>>,
}

impl RunningSearches {
    pub fn wait(self) -> Result<Scores, EngineError> {
        Ok(Scores { by_engine: self.by_engine.wait()?, by_judge: self.by_judge })
    }
}

/// The scores of each search, in the order of its moves.
pub struct Scores {
    by_engine: Vec<Vec<Centipawns>>,
    by_judge: Vec<Vec<Centipawns>>,
}

impl Index<SearchId> for Scores {
    type Output = [Centipawns];

    fn index(&self, SearchId(scorer, at): SearchId) -> &[Centipawns] {
        match scorer {
            Scorer::Engine => &self.by_engine[at],
            Scorer::RewardModel | Scorer::Playouts => &self.by_judge[at],
        }
    }
}
