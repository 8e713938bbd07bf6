"""The Delta Lake sink."""

from fyke.sinks.delta.location import check
from fyke.sinks.delta.writer import write

__all__ = ["check", "write"]
