//! The actor role: play, sample, score and stream.
