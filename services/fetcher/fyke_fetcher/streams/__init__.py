"""The fetcher's streaming calls: tasks come in, and their results go out."""
