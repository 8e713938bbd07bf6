"""What an automatic reader makes of a page."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from fyke.content import dom

# The key in a page's cache for the `place` of the result on the page before it.
PLACE_BEFORE = "list place before"


class AutoValue(NamedTuple):
    """One field's value, and where on the page it came from."""

    # As the record holds it: {"amount", "currency"}, an absolute URL, RFC 3339. None: not found.
    value: Any
    # For --explain, as "JSON-LD Offer.price". With no value, why there is none.
    source: str
    # The element that shows the value. --explain names it, and --save writes a selector for it.
    node: dom.Element | None = None
    # Step lines that read the value, where the reader knows them. --save prefers these.
    steps: Sequence[str] = ()


class AutoItem(NamedTuple):
    """One record's values. A field that is left out is null."""

    values: Mapping[str, AutoValue]
    # What the rule's own `fields` are read from. None: the page.
    node: dom.Element | None = None
    # The values are a data table's columns, and stand in place of the kind's usual fields.
    is_row: bool = False


class AutoResult(NamedTuple):
    """The items of a page. A page of another kind has none."""

    items: Sequence[AutoItem]
    # Why these items were chosen, or why there are none.
    reason: str = ""
    # Works out step lines that find the items, where the reader can, for --save.
    each: Callable[[], Sequence[str]] = tuple
    # Where a list was found, as a note for the reading of its next page.
    place: str = ""
