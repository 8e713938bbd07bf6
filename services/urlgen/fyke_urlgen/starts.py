"""A job's starts, as seeds."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.templates import (
    RequestBuilder,
    formats_of,
    input_files,
    placeholders,
    ranges,
    render_text,
)
from fyke.templates.series import Combinations
from fyke.templates.url import sitemap_address

BATCH_SEEDS = 1000
# What one start gives before the next has its turn.
TURN_SEEDS = 100
_BATCH_BYTES = 1 << 20
_CURSOR = re.compile(r"([0-9]{1,9}):([0-9]{1,100})")
# A host with a dot in it, so that a cell such as n/a stays invalid.
_BARE_DOMAIN = re.compile(r"(?://)?((?:[\w-]+(?:\.[\w-]+)+\.?|localhost)(?::\d+)?(?:[/?#].*)?)")
# No placeholder can have this name.
_ROW = ""


class SeedSource:
    """Makes the requests of one checked start, in any order."""

    def __init__(
        self, number: int, start: v1.Start, files: Mapping[str, bytes], now: datetime
    ) -> None:
        self.number = number
        self._start = start
        self._file = start.csv or start.list
        self._formats = formats_of(start.vars)
        template = v1.RequestTemplate()
        template.CopyFrom(start.request)
        if not template.url and not self._file:
            raise BadInputError("it has no URL")
        template.url = template.url or "{url}"
        self._builder = RequestBuilder(template, self._formats)
        self._url_names = placeholders(template.url)
        axes = [ranges.axis_of(variable, now) for variable in start.vars]
        if counter := start.next.counter.name:
            axes.append(ranges.listed(counter, [start.next.counter.start]))
        carried = [name for pair in start.carry for name in placeholders(pair.value)]
        defined = {axis.name for axis in axes}
        self._columns = [
            name for name in dict.fromkeys(self._builder.names + carried) if name not in defined
        ]
        if self._file:
            # Rows change fastest, so that neighbouring seeds fall on different sites.
            axes.append(ranges.listed(_ROW, self._read_rows(files)))
        elif self._columns:
            raise BadInputError(f"{{{self._columns[0]}}} is not one of its vars")
        self._product = Combinations(axes)
        self.size = self._product.size
        if self.size and not self._file:
            self._build(self._product.at(0))

    def _read_rows(self, files: Mapping[str, bytes]) -> list[input_files.Row]:
        if self._start.csv and self._start.list:
            raise BadInputError("it has both csv and list")
        if self._file not in files:
            raise BadInputError(f"the file {self._file} was not sent with the job")
        if not self._columns:
            raise BadInputError(f"its URL has no placeholder for the values of {self._file}")
        if self._start.csv:
            return input_files.read_csv(self._file, files[self._file], self._columns)
        if len(self._columns) > 1:
            first, second = self._columns[:2]
            raise BadInputError(
                f"a line of {self._file} is one value, not both {{{first}}} and {{{second}}}; "
                "for columns, use csv"
            )
        return input_files.read_list(self._file, files[self._file])

    def seed(self, position: int) -> v1.Seed:
        values = self._product.at(position)
        place = ""
        if self._file:
            line, *cells = values.pop(_ROW)
            values.update(zip(self._columns, cells, strict=True))
            place = f"{self._file}:{line}"
        try:
            seed = self._build(values)
        except BadInputError as error:
            where = place or f"start {self.number + 1}, URL {position + 1}"
            request = v1.Request(url=f"({where})")
            seed = v1.Seed(start=self.number, request=request, problem=str(error))
            with contextlib.suppress(BadInputError):
                seed.carried = self._carried(values)
        seed.place = place
        return seed

    def _carried(self, values: Mapping[str, Any]) -> bytes:
        carry = self._start.carry
        carried = {pair.name: render_text(pair.value, values, self._formats) for pair in carry}
        return orjson.dumps(carried) if carried else b""

    def _build(self, values: dict[str, Any]) -> v1.Seed:
        if self._file:
            for name in self._url_names:
                if name in self._columns and not values[name]:
                    raise BadInputError(f"{{{name}}} is blank")
        request = self._builder.build(values)
        if self._file and (bare := _BARE_DOMAIN.fullmatch(request.url)):
            request.url = "https://" + bare[1]
        if self._start.kind == v1.START_KIND_SITEMAP:
            request.url = sitemap_address(request.url)
        return v1.Seed(
            start=self.number,
            request=request,
            carried=self._carried(values),
            values=orjson.dumps(values) if self._start.HasField("next") else b"",
        )


def open_all(
    starts: Sequence[v1.Start], files: Mapping[str, bytes], now: datetime
) -> list[SeedSource]:
    # Each look-up in a protobuf map copies the file.
    contents = dict(files)
    sources = []
    for number, start in enumerate(starts):
        try:
            sources.append(SeedSource(number, start, contents, now))
        except BadInputError as error:
            raise BadInputError(f"start {number + 1}: {error}") from None
    return sources


def _places(
    sources: list[SeedSource], number: int, position: int
) -> Iterator[tuple[SeedSource, int]]:
    """Every seed's place, from the given one on. The order is fixed, so one place is a cursor."""
    begin = position - position % TURN_SEEDS
    while sources := [source for source in sources if source.size > begin]:
        for source in sources:
            if source.number >= number:
                first = position if source.number == number else begin
                for each in range(first, min(begin + TURN_SEEDS, source.size)):
                    yield source, each
        begin += TURN_SEEDS
        number = -1


def in_turns(sources: list[SeedSource], cursor: str) -> Iterator[v1.ExpandStartsResponse]:
    """At least one batch, so that a caller can tell a good job from a bad one by the first."""
    found = _CURSOR.fullmatch(cursor or "0:0")
    if not found:
        raise BadInputError(f"the cursor {cursor!r} is not one that an earlier response gave")
    seeds: list[v1.Seed] = []
    size = batches = 0
    for source, position in _places(sources, int(found[1]), int(found[2])):
        seeds.append(source.seed(position))
        size += seeds[-1].ByteSize()
        # The end of a turn is the beginning of the next start's.
        ends_turn = (position + 1) % TURN_SEEDS == 0
        after = position + 1 - TURN_SEEDS * ends_turn
        cursor = f"{source.number + ends_turn}:{after}"
        if len(seeds) == BATCH_SEEDS or size > _BATCH_BYTES:
            yield v1.ExpandStartsResponse(seeds=seeds, cursor=cursor)
            seeds, size, batches = [], 0, batches + 1
    if seeds or not batches:
        yield v1.ExpandStartsResponse(seeds=seeds, cursor=cursor)
