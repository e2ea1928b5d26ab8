//! Elo, intervals, sequential tests and ladder fits.
