//! Names of earlier releases, which keep working.

/// The former name of [`crate::eval::EvaluationOutcome`].
#[deprecated = "renamed to `EvaluationOutcome`"]
pub type Played = crate::eval::EvaluationOutcome;

/// The former name of [`crate::eval::AgentFactory`].
#[deprecated = "renamed to `AgentFactory`"]
pub type Hire<'a> = crate::eval::AgentFactory<'a>;
