"""A job's `tests`: running them on their saved pages, and making one from a page of a run."""
