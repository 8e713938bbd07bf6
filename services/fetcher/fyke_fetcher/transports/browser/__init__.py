"""Rendering. Chromium has no network: the fetcher makes every request that a page asks for."""
