"""The processes that host services: an embedded run, a served process, and their workers."""
