"""gRPC between processes: calling, serving, credentials and health."""
