"""What every service stands on: serving, calling, discovery, metrics and the database."""
