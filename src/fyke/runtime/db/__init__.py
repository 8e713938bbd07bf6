"""The state's databases: one interface over SQLite and PostgreSQL."""
