//! The learner role: the training loop, its objectives and the gRPC services.
