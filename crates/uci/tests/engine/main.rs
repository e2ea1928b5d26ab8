//! The client and the pool against real Stockfish. Scripts stand in only to inject faults.

mod client;
mod faults;
mod lifetime;
mod pool;
mod rig;
