"""The memory of this process: measuring it, and tuning the collector and the allocator."""

import gc
import os


def pause_collector() -> None:
    """Switch the garbage collector off while loading, which makes many objects and no garbage."""
    gc.disable()


def tune_collector(objects_per_collection: int = 50_000) -> None:
    """Switch the garbage collector on once loading is done, and exempt what was loaded.

    Batches allocate many objects that die young, so the default threshold would rescan too often.
    """
    gc.freeze()
    gc.set_threshold(objects_per_collection, 10, 10)
    gc.enable()


def keep_freed_memory() -> None:
    """Make glibc keep freed memory for the next page, by freeing one large block now."""
    bytes(16 << 20)


def return_freed_memory() -> None:
    """Give back what a large message left in the heaps of gRPC's threads, where glibc allows."""
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def resident_bytes() -> int:
    """The memory that this process has now; 0 on a system that has no /proc."""
    try:
        with open("/proc/self/statm", "rb") as file:  # noqa: PTH123
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0
