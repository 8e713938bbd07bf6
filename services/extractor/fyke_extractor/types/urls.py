"""The url type."""

from typing import Any

from fyke import v1
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke.steps.values import address_of, with_srcsets_split
from fyke_extractor.types.base import Convert


def to_url(field: v1.Field, locale: str) -> Convert:
    return _url


def _url(value: Any, page: ParsedPage) -> str:
    (value, *_) = with_srcsets_split([value])
    url = None if type(value) in (dict, list, bool) else absolute_url(address_of(value), page)
    if url is None:
        raise ValueError("is not a URL")
    return url
