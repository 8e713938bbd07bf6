"""Which schema.org types are kinds of others, and what an item's `@id` references stand for."""

from collections.abc import Iterable
from typing import Any

# The common subtypes, in lower case. The others are known by their endings.
_SUBTYPES = {
    "article": "blogposting report socialmediaposting",
    "blogposting": "liveblogposting",
    "socialmediaposting": "blogposting discussionforumposting",
    "product": "productgroup productmodel individualproduct someproducts vehicle",
    "vehicle": "car motorcycle busorcoach",
    "organization": "localbusiness corporation ngo airline sportsteam school collegeoruniversity",
    "localbusiness": "store foodestablishment lodgingbusiness dentist realestateagent autodealer"
    " autorepair legalservice professionalservice travelagency medicalbusiness",
    "foodestablishment": "restaurant bakery barorpub cafeorcoffeeshop brewery winery",
    "lodgingbusiness": "hotel motel hostel resort bedandbreakfast campground vacationrental",
    "place": "localbusiness accommodation touristattraction residence",
    "accommodation": "apartment house singlefamilyresidence room",
    "event": "festival hackathon courseinstance",
    "webpage": "itempage aboutpage contactpage collectionpage faqpage profilepage qapage"
    " searchresultspage realestatelisting",
    "softwareapplication": "mobileapplication webapplication videogame",
    "book": "audiobook",
}
_ENDINGS = frozenset(
    "article event offer organization pricespecification restaurant review store webpage".split()
)
# Values that one page's references may add in all, and how many may be followed in a row.
_MAX_ADDED = 100_000
_MAX_HOPS = 3


class TypeFamily:
    """Some types and their subtypes, by their names in lower case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._all: set[str] = set()
        waiting = list(names)
        while waiting:
            self._all.add(name := waiting.pop())
            waiting += _SUBTYPES.get(name, "").split()
        self._endings = tuple(self._all & _ENDINGS)

    def __contains__(self, name: object) -> bool:
        return name in self._all or str(name).endswith(self._endings)


def is_reference(item: dict[str, Any]) -> bool:
    return type(item.get("@id")) is str and len(item) <= 1 + ("@type" in item)


class References:
    """Puts a page's items in place of the references to them, but never an item within itself."""

    def __init__(self, items: Iterable[dict[str, Any]]) -> None:
        self._by_id: dict[str, dict[str, Any]] = {}
        self._left = _MAX_ADDED
        for item in items:
            if type(id_ := item.get("@id")) is str and not is_reference(item):
                self._by_id[id_] = max(self._by_id.get(id_, item), item, key=len)

    def defines(self, item: dict[str, Any]) -> bool:
        """Whether the item is only a reference to one that the page has."""
        return is_reference(item) and item["@id"] in self._by_id

    def resolved(self, value: Any, around: tuple[Any, ...] = (), hops: int = 0) -> Any:
        if hops:
            self._left -= 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if type(value) is list:
            return [self.resolved(each, around, hops) for each in value]
        if type(value) is not dict:
            return value
        if self.defines(value):
            if value["@id"] in around or hops >= _MAX_HOPS or self._left < 0:
                return value
            value, hops = self._by_id[value["@id"]], hops + 1
        around = (*around, value.get("@id"))
        return {key: self.resolved(each, around, hops) for key, each in value.items()}
