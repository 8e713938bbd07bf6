"""Finds a kind's reader, which is imported only when a job uses it."""

import importlib

from fyke.steps.page import ParsedPage
from fyke_extractor.auto.results import AutoResult


def read_as(kind: str, page: ParsedPage, locale: str = "") -> AutoResult:
    """`kind` is a key of `fyke.model.auto.KINDS`."""
    result: AutoResult = importlib.import_module(f"fyke_extractor.auto.{kind}").read(page, locale)
    return result
