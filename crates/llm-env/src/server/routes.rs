//! What each route takes and does, and the episodes that are open.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::http::StatusCode;
use outply_uci::Pool;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{HttpError, Serving};
use crate::episode::Episode;
use crate::rubric::End;
use crate::{EnvError, Settings, Task, batch, prompt};

/// Each takes a tenth of a second of an engine.
const MAX_TASKS: usize = 10_000;

pub struct Server {
    pub serving: Serving,
    episodes: Mutex<HashMap<String, OpenEpisode>>,
}

struct OpenEpisode {
    episode: Arc<Mutex<Episode>>,
    touched: Instant,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tasks {
    count: usize,
    #[serde(default)]
    seed: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reset {
    task: Option<Task>,
    /// Chooses a generated task, if none is given.
    #[serde(default)]
    seed: u64,
    #[serde(default)]
    settings: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    episode: String,
    reply: Option<String>,
    #[serde(default)]
    cut_off: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Close {
    episode: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    items: Vec<batch::Item>,
    /// Replaces the depth of the grader, or of training.
    depth: Option<u32>,
    #[serde(default)]
    reward: batch::RewardName,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics while it holds a lock")
}

fn describe(id: &str, episode: &Episode) -> Value {
    let score = episode.score();
    let is_capped = score.is_some_and(|score| score.end == End::MoveLimit);
    json!({
        "episode": id,
        "observation": episode.observation(),
        "fen": episode.game().fen(),
        "legal_moves": episode.game().legal_moves().iter().copied().map(outply_chess::uci).collect::<Vec<_>>(),
        "turn": episode.turns().last(),
        "reward": score.map_or(0.0, |score| score.reward),
        "terminated": score.is_some() && !is_capped,
        "truncated": is_capped,
        "score": score,
    })
}

impl Server {
    pub fn new(serving: Serving) -> Self {
        Self { serving, episodes: Mutex::default() }
    }

    /// The episodes that have not expired. One that is being stepped never does.
    fn live(&self) -> MutexGuard<'_, HashMap<String, OpenEpisode>> {
        let mut episodes = locked(&self.episodes);
        episodes.retain(|_, open| {
            open.touched.elapsed() < self.serving.idle || Arc::strong_count(&open.episode) > 1
        });
        episodes
    }

    fn touch(&self, id: &str) -> Result<Arc<Mutex<Episode>>, HttpError> {
        let mut episodes = self.live();
        let gone = || {
            HttpError(
                StatusCode::NOT_FOUND,
                "no such episode: it was closed, or it expired; reset again".into(),
            )
        };
        let open = episodes.get_mut(id).ok_or_else(gone)?;
        open.touched = Instant::now();
        Ok(open.episode.clone())
    }

    pub fn score(
        &self,
        Batch { items, depth, reward }: Batch,
        engines: &Pool,
    ) -> Result<Value, HttpError> {
        let training =
            Some(self.serving.training).filter(|_| reward == batch::RewardName::Training);
        let mut settings = self.serving.settings.clone();
        settings.grader_depth =
            depth.or(training.map(|it| it.depth)).unwrap_or(settings.grader_depth);
        let depth = settings.checked()?.grader_depth;
        Ok(json!({ "items": batch::grade(&items, depth, training, engines)? }))
    }

    pub fn tasks(&self, Tasks { count, seed }: Tasks, engines: &Pool) -> Result<Value, HttpError> {
        if count > MAX_TASKS {
            let why = format!("the limit is {MAX_TASKS} tasks a request; use `outply env tasks`");
            return Err(HttpError(StatusCode::BAD_REQUEST, why));
        }
        Ok(json!({ "tasks": Task::generate(count, seed, engines)? }))
    }

    pub fn reset(&self, request: Reset, engines: &Pool) -> Result<Value, HttpError> {
        let Reset { task, seed, settings: changes } = request;
        let mut settings = json!(self.serving.settings);
        changes.into_iter().for_each(|(key, value)| settings[key] = value);
        let settings = Settings::deserialize(settings)
            .map_err(|error| EnvError::Invalid(format!("settings: {error}")))?;
        let task = match task {
            Some(task) => task,
            // The first task of a seed is White's and the second is Black's.
            None => Task::generate(1 + (seed % 2) as usize, seed, engines)?
                .pop()
                .expect("a task was asked for"),
        };
        let episode = Episode::reset(&task, settings, engines)?;
        let id = format!("{:032x}", rand::random::<u128>());
        let mut answer = describe(&id, &episode);
        (answer["system"], answer["task"]) = (prompt::SYSTEM.into(), json!(task));
        let mut episodes = self.live();
        if episodes.len() >= self.serving.max_episodes {
            let why = format!(
                "the limit of {} open episodes is reached; close some",
                self.serving.max_episodes
            );
            return Err(HttpError(StatusCode::TOO_MANY_REQUESTS, why));
        }
        episodes.insert(
            id,
            OpenEpisode { episode: Arc::new(Mutex::new(episode)), touched: Instant::now() },
        );
        Ok(answer)
    }

    pub fn step(&self, request: Step, engines: &Pool) -> Result<Value, HttpError> {
        let Step { episode: id, reply, cut_off } = request;
        let shared = self.touch(&id)?;
        let mut episode = locked(&shared);
        episode.step(&reply.unwrap_or_default(), cut_off, engines)?;
        // The step itself was no idle time.
        drop(self.touch(&id));
        Ok(describe(&id, &episode))
    }

    pub fn close(&self, Close { episode: id }: Close, _: &Pool) -> Result<Value, HttpError> {
        let score = locked(&*self.touch(&id)?).clone().close();
        self.live().remove(&id);
        Ok(json!({ "episode": id, "reward": score.reward, "score": score }))
    }
}
