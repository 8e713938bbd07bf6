"""The coordinator: jobs, the frontier, politeness, records and the rule registry."""
