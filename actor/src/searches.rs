//! The searches of a batch of positions. Whoever adds one gets an id, and later reads its scores by that id.

use std::ops::Index;

use outply_engine::{EngineError, Pending, Search};
use outply_game::Centipawns;
use outply_model::RewardModel;

/// Who gives a search's scores.
#[derive(Clone, Copy)]
pub enum Scorer {
    Engine,
    RewardModel,
}

#[derive(Clone, Copy)]
pub struct SearchId(Scorer, usize);

/// Searches that have not been started.
#[derive(Default)]
pub struct Searches {
    for_engine: Vec<Search>,
    for_model: Vec<Search>,
}

impl Searches {
    pub fn add(&mut self, scorer: Scorer, search: Search) -> SearchId {
        let searches = match scorer {
            Scorer::Engine => &mut self.for_engine,
            Scorer::RewardModel => &mut self.for_model,
        };
        searches.push(search);
        SearchId(scorer, searches.len() - 1)
    }

    /// Hands the engine's searches to `submit`, and runs the reward model while the engines work.
    pub fn start(
        self,
        submit: impl FnOnce(Vec<Search>) -> Pending,
        model: Option<&RewardModel>,
    ) -> RunningSearches {
        let by_engine = submit(self.for_engine);
        let by_model = model.map_or_else(Vec::new, |model| model_scores(model, &self.for_model));
        RunningSearches { by_engine, by_model }
    }
}

/// The scores of all the searches, from one forward pass.
fn model_scores(model: &RewardModel, searches: &[Search]) -> Vec<Vec<Centipawns>> {
    if searches.is_empty() {
        return Vec::new();
    }
    let moves = searches
        .iter()
        .flat_map(|search| search.moves.iter().map(move |&played| (&search.game, played)));
    let mut scores = model.scores(moves).into_iter();
    searches.iter().map(|search| scores.by_ref().take(search.moves.len()).collect()).collect()
}

pub struct RunningSearches {
    by_engine: Pending,
    by_model: Vec<Vec<Centipawns>>,
}

impl RunningSearches {
    pub fn wait(self) -> Result<Scores, EngineError> {
        Ok(Scores { by_engine: self.by_engine.wait()?, by_model: self.by_model })
    }
}

/// The scores of each search, in the order of its moves.
pub struct Scores {
    by_engine: Vec<Vec<Centipawns>>,
    by_model: Vec<Vec<Centipawns>>,
}

impl Index<SearchId> for Scores {
    type Output = [Centipawns];

    fn index(&self, SearchId(scorer, at): SearchId) -> &[Centipawns] {
        match scorer {
            Scorer::Engine => &self.by_engine[at],
            Scorer::RewardModel => &self.by_model[at],
        }
    }
}
