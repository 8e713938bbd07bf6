"""Fyke turns websites into typed records from declarative rules."""

__version__ = "0.1.0"
