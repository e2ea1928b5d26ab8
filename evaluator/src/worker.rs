//! The worker that plays the jobs a learner leases to it.
