"""Rendering. Chromium has no network: the fetcher makes every request that a page asks for."""

from fyke_fetcher.transports.browser.renderer import Browser

__all__ = ["Browser"]
