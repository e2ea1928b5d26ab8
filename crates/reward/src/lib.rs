//! The pure move reward and group advantages.
