"""RFC 6265 cookie jars. Only `cache` does any I/O; the time is passed in, as Unix microseconds."""
