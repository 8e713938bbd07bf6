"""Tuning of the allocator, for services that handle page bodies."""


def keep_freed_memory() -> None:
    """Freeing one large block tells glibc to keep that much, not to fault it in for each page."""
    bytes(16 << 20)
