//! A UCI client and a supervised pool that scores moves.
