//! Predicting the move that was played.

use outply_game::Game;
use outply_game::shakmaty::Move;
use outply_model::Example;

use super::{Loss, Objective, Outputs, column};

#[derive(Clone, Copy)]
pub struct Imitation;

pub struct Played {
    example: Example,
    column: i64,
}

impl Played {
    pub fn new(game: &Game, played: Move) -> Self {
        Self { example: Example::legal(game), column: column(game, played) }
    }
}

impl Objective for Imitation {
    type Lesson = Played;

    fn examples(lesson: &Played) -> &[Example] {
        std::slice::from_ref(&lesson.example)
    }

    fn apply(&self, outputs: &Outputs, lessons: &[Played]) -> Loss {
        let played: Vec<i64> = lessons.iter().map(|lesson| lesson.column).collect();
        let played = outputs.rows(lessons.len(), &played);
        let log_policy = outputs.trained.log_softmax(-1, None); // [positions, moves]
        let value = -log_policy.gather(1, &played, false).mean(None);

        let log_policy = log_policy.detach();
        let entropy = -(log_policy.exp() * &log_policy).sum(None) / lessons.len() as f64;
        let top1 = log_policy.argmax(-1, true).eq_tensor(&played).mean(value.kind());
        Loss { value, figures: vec![("entropy", entropy), ("top1", top1)] }
    }
}
