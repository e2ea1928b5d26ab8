//! Both ends of UCI, the protocol of chess engines: `client` drives engines, and [`server`] makes a policy one.

mod client;
pub mod server;

pub use client::*;
