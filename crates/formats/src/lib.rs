//! Streaming readers and writers of chess files.
