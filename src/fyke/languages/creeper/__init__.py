"""Creeper's scripts: towns, which are URL templates, and a tree of nodes."""
