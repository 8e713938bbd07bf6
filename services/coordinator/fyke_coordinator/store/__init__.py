"""The durable state of runs. Everything here runs inside a database transaction."""
