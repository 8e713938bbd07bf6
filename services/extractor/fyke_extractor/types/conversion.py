"""Finds the converter for a field's type. A type's module is imported when a job uses it."""

import importlib
from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.model.field_types import FIELD_TYPES, spec_of
from fyke.steps.page import ParsedPage
from fyke.steps.values import content_of
from fyke_extractor.types.base import Convert


def parse_json(text: str, name: str) -> Any:
    try:
        return orjson.loads(text)
    except ValueError:
        raise BadInputError(f"{name}: {text[:60]!r} is not JSON text") from None


def converter(field: v1.Field, locale: str) -> Convert:
    """The function that turns what a field's steps found into its value, with its `map` applied."""
    convert = _for_type(field, field.locale or locale)
    if not field.map:
        return convert
    targets = {text: parse_json(target, f"{field.name}.map") for text, target in field.map.items()}

    def mapped(value: Any, page: ParsedPage) -> Any:
        text = content_of(value).strip()
        if text in targets:
            target = targets[text]
            return convert(target, page) if field.type and target is not None else target
        if not field.type:
            raise ValueError("is not in the map")
        return convert(value, page)

    return mapped


def _for_type(field: v1.Field, locale: str) -> Convert:
    if field.type and field.type not in FIELD_TYPES:
        raise BadInputError(f"{field.name}.type: there is no type {field.type}")
    module, _, function = spec_of(field).converter.partition(":")
    make = getattr(importlib.import_module(f"fyke_extractor.types.{module}"), function)
    convert: Convert = make(field, locale)
    return convert
