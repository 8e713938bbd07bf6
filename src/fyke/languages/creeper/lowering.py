"""Lowers a script's nodes to starts, rules and fields."""

import itertools
import re
from collections import ChainMap
from collections.abc import Mapping
from typing import NamedTuple

from fyke import v1
from fyke.languages.creeper import script
from fyke.languages.creeper.funs import steps_of
from fyke.languages.creeper.script import ScriptNode
from fyke.languages.creeper.towns import TownExpander
from fyke.languages.locations import Location, LoweredFile, shorten, suggest
from fyke.languages.spelling import chain, name_of_file, unused

NEXT = "@next"
_HOST = re.compile(r"https?://([\w.-]+)(?:[:/?#]|$)")


# The names of the fields so far, those of enclosing nodes too.
_Earlier = ChainMap[str, None]


class _Source(NamedTuple):
    follow: v1.Follow
    counter: v1.Counter | None = None


def lower(file: str, text: str, overrides: Mapping[str, str]) -> LoweredFile:
    parsed = script.parse(file, text)
    if not parsed.nodes:
        raise Location(file).error('the script has no nodes; add one, as items[]: page -> $("li")')
    lowering = _Lowering(
        LoweredFile(file, settable=list(parsed.towns)), TownExpander(parsed.towns, overrides)
    )
    return lowering.script(parsed.nodes)


def _next_of(node: ScriptNode) -> ScriptNode | None:
    found = [child for child in node.children if child.name.text == NEXT]
    if found and (not node.is_array or found[0].page or found[0].children or found[1:]):
        raise found[-1].name.place.error("an array takes one @next, with only funs after it")
    return found[0] if found else None


def _keys(nodes: list[ScriptNode]) -> list[str]:
    keys = []
    for node in nodes:
        if node.is_key:
            keys.append(node.name.text)
        elif not node.is_array:
            keys += [f"{node.name.text}.{key}" for key in _keys(node.children)]
    return keys


class _Lowering:
    def __init__(self, lowered: LoweredFile, towns: TownExpander) -> None:
        self._lowered, self._job, self._towns = lowered, lowered.job, towns
        self._names: set[str] = set()
        self._hosts: dict[str, None] = {}

    def script(self, nodes: list[ScriptNode]) -> LoweredFile:
        for node in nodes:
            if node.name.text[0] in "@$":
                raise node.name.place.error("a top-level name cannot begin with @ or $")
            if node.is_array:
                self._table(node)
        if singles := [node for node in nodes if not node.is_array]:
            self._record(singles)
        if len(self._job.rules) == 1:
            # A lone rule needs no name, and without one it also serves `fyke extract`.
            self._job.rules[0].name = ""
            for start in self._job.starts:
                del start.rules[:]
        starts = {found[1] for s in self._job.starts if (found := _HOST.match(s.request.url))}
        if others := [host for host in self._hosts if host not in starts]:
            self._job.scope.hosts.extend(others)
        constants = self._towns.constants()
        self._job.params.update({name: constants[name] for name in constants.keys() - self._names})
        return self._lowered

    def _add(self, rule: v1.Rule, node: ScriptNode, start: v1.Start | None) -> None:
        self._lowered.places["rules", len(self._job.rules)] = node.name.place
        self._job.rules.append(rule)
        if start and node.page:
            self._lowered.places["starts", len(self._job.starts)] = node.page.name.place
            start.rules.append(rule.name)
            self._job.starts.append(start)

    def _table(self, node: ScriptNode) -> None:
        """A top-level array is a table, with one record for each element."""
        start, source = None, self._source(node, ChainMap())
        if source:
            counter = source.counter
            start = v1.Start(
                request=source.follow.request, next=counter and v1.Paging(counter=counter)
            )
        rule = v1.Rule(name=node.name.text, table=node.name.text, key=_keys(node.children))
        steps = self._steps(node, on_page=True)
        rule.each.steps.extend(steps or ["root"])
        rule.fields.extend(
            self._fields(node.children, ChainMap(), on_page=not steps) or [v1.Field(name="value")]
        )
        if following := _next_of(node):
            rule.next.link.steps.extend(self._steps(following, on_page=True))
        self._add(rule, node, start)

    def _record(self, nodes: list[ScriptNode]) -> None:
        """The other top-level nodes make one record, which starts at the first one's page."""
        source = self._source(nodes[0], ChainMap())
        own = source and source.follow
        name = unused(name_of_file(self._lowered.file), {rule.name for rule in self._job.rules})
        rule = v1.Rule(name=name, fields=self._fields(nodes, ChainMap(), on_page=True, own=own))
        self._add(rule, nodes[0], own and v1.Start(request=own.request))

    def _steps(self, node: ScriptNode, *, on_page: bool) -> list[str]:
        as_nodes = any(child.name.text != NEXT for child in node.children)
        if not node.funs and not as_nodes:
            raise node.name.place.error('this node reads nothing; add funs, as $("h1").text')
        return steps_of(node.funs, self._lowered.places, on_page=on_page, as_nodes=as_nodes)

    def _source(self, node: ScriptNode, earlier: _Earlier) -> _Source | None:
        if not node.page:
            return None
        name = node.page.name
        if name.text in earlier and not node.page.arguments:
            return _Source(v1.Follow(steps=chain(f"field {name.text}")))
        if name.text not in self._towns.by_name:
            hint = suggest(name.text, [*self._towns.by_name, *earlier])
            raise name.place.error(f"{shorten(name.text)} is no town or earlier field{hint}")
        counts = node.is_array and not _next_of(node)
        address = self._towns.address(node.page, earlier, counts=counts)
        self._lowered.places[address.url] = name.place
        if address.counter:
            self._names.add(address.counter.name)
        if host := _HOST.match(address.url):
            self._hosts[host[1].lower()] = None
        return _Source(v1.Follow(request=v1.RequestTemplate(url=address.url)), address.counter)

    def _local_keys(self, nodes: list[ScriptNode]) -> list[str]:
        """A nested array drops repeats before other pages arrive, so their links stand in."""
        local = [node for node in nodes if not node.page]
        keys = _keys(local)
        for node in nodes:
            if node.page and node.is_key:
                used = {node.page.name.text, *(value.text for _, value in node.page.arguments)}
                keys += [each.name.text for each in local if each.name.text in used]
                message = "in a nested array, a key from another page drops only repeated links"
                self._lowered.warnings.append(node.name.place.warning(message))
        return keys

    def _fields(
        self,
        nodes: list[ScriptNode],
        outer: _Earlier,
        *,
        on_page: bool,
        own: v1.Follow | None = None,
    ) -> list[v1.Field]:
        """`own` is the way to the page that these nodes are on already."""
        earlier = outer.new_child()
        fields = []
        for node in nodes:
            name = node.name
            if name.text == NEXT:
                continue
            if name.text[0] in "@$":
                raise name.place.error(f"a field cannot be named {shorten(name.text)}")
            source = self._source(node, earlier)
            source = None if source and source.follow == own else source
            fields.append(self._field(node, source, earlier, on_page=on_page or bool(source)))
            earlier[name.text] = None
            self._names.add(name.text)
            self._lowered.places[name.text] = name.place
        return _sharing_visits(fields, self._names)

    def _field(
        self, node: ScriptNode, source: _Source | None, earlier: _Earlier, *, on_page: bool
    ) -> v1.Field:
        field = v1.Field(name=node.name.text, hidden=node.name.text.startswith("_"))
        steps = self._steps(node, on_page=on_page)
        field.fields.extend(self._fields(node.children, earlier, on_page=on_page and not steps))
        if node.is_array and field.fields:
            field.each.steps.extend(steps or ["root" if on_page else "css :ohtml"])
            field.key.extend(self._local_keys(node.children))
        elif steps:
            field.first_of.add(steps=steps)
            field.many = node.is_array
        if following := _next_of(node):
            if not source:
                raise following.name.place.error("@next needs its array to name a page: PAGE ->")
            field.next.link.steps.extend(self._steps(following, on_page=True))
        if source:
            getattr(field, "from").CopyFrom(source.follow)
            if source.counter:
                field.next.counter.CopyFrom(source.counter)
        return field


def _sharing_visits(fields: list[v1.Field], taken: set[str]) -> list[v1.Field]:
    """Neighbours that read the same page become one flattened field."""

    def page_of(field: v1.Field) -> bytes:
        return b"" if field.HasField("next") else getattr(field, "from").SerializeToString()

    shared = []
    for page, run in itertools.groupby(fields, page_of):
        neighbours = list(run)
        if page and len(neighbours) > 1:
            taken.add(name := unused("page", taken))
            together = v1.Field(name=name, flatten=True, fields=neighbours)
            getattr(together, "from").ParseFromString(page)
            for field in together.fields:
                field.ClearField("from")
            neighbours = [together]
        shared += neighbours
    return shared
