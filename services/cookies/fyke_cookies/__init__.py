"""The cookie store: durable jars, by session."""
