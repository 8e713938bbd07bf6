"""Repairs the parts of a job that no longer give its old records."""
