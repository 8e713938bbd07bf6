"""The web console: only a gRPC client of the other services."""
