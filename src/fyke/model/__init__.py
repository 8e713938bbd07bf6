"""What the services agree on about records, tables and counts."""
