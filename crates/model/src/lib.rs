//! Board encoding, the policy network, sampling and model files.
