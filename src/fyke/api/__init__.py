"""The Python API. `fyke` itself exports its names."""
