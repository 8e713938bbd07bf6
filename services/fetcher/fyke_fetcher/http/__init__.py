"""Requests and replies as data: options, headers, bodies, cookies and secrets. No I/O."""
