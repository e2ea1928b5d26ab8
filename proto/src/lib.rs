//! The gRPC protocol, its validated conversions and authenticated channels.
