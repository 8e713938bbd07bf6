"""The `fyke` command."""
