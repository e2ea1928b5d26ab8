//! The `outply` binary as users meet it: real processes, sockets, Stockfish and libtorch.
//!
//! Tests that need root, `../shared/data` or a large third-party server are ignored unless asked for.

mod access;
mod chaos;
mod checkpoints;
mod dashboard;
mod data;
mod faulty_actor;
mod kubernetes;
mod matches;
mod mirror;
mod monitoring;
mod python;
mod ratings;
mod resume;
mod reward;
mod rig;
mod settings;
mod slurm;
mod train;
mod workers;
