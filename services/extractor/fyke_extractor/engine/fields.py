"""Builds records: runs fields, explains the empty ones, and marks those that wait for a page."""

from itertools import islice
from typing import Any

import orjson

from fyke import v1
from fyke.content.refusals import hints_at_refusal
from fyke.model.records import key_of, seal, value_at
from fyke.steps.chain import Nothing, sample_of
from fyke.steps.syntax import StepFailure
from fyke.steps.values import Inner, Labelled, text_of, with_srcsets_split
from fyke_extractor.engine.compiled import CompiledField, CompiledRule
from fyke_extractor.engine.context import RuleOutput, json_object
from fyke_extractor.engine.following import (
    LinkedRequest,
    file_hole,
    follow_links,
    requests_of,
    urls_of,
)

Path = tuple[str | int, ...]
Steps = list[v1.TraceStep] | None

# Among a child's values: the URL that its request's template is relative to.
BASE = " base"
_TO_BE_EXPLAINED = (StepFailure, ValueError, RecursionError, MemoryError, orjson.JSONEncodeError)


class RecordBuilder:
    """Builds one record, or one child's value."""

    def __init__(self, output: RuleOutput) -> None:
        self.output = output
        self.page = output.page
        self.pending: list[v1.Hole] = []
        self.rejected = False
        self._explain = output.context.traces is not None
        self._lists_open = 0

    def add_record(
        self, rule: CompiledRule, scope: Any, given: dict[str, Any] | None = None
    ) -> None:
        """`given` holds the values that were found automatically."""
        output = self.output
        values = given or {}
        self.page.fields = [values]
        self._fill(values, rule.fields, scope, ())
        if output.context.job.counts_pages:
            own = [value for name, value in values.items() if name not in rule.off_page_fields]
            output.contents.append(self.content(own))
        if output.context.is_judged:
            telling = rule.may_fill_wrongly and rule.telling_fields
            lacking = output.failures and not rule.gives_list
            if lacking or (telling and any(map(hints_at_refusal, map(values.get, telling)))):
                output.draft, output.draft_holes = dict(values), self.pending
        if self.rejected:
            output.rejected += 1
            # The engine keeps or drops a best-fit record once it has seen the alternatives.
            if not rule.best_fit:
                return
        for follow in rule.record_follows:
            follow_links(output, follow, scope)
        if rule.merged:
            later = {name: values.get(name) for name in rule.merged.nulls()}
            self._request_next_page(
                rule.merged, {k: v for k, v in later.items() if v is not None}, (), b""
            )
        values["_url"], values["_table"] = self.page.url or None, rule.table
        record = v1.Record(table=rule.table, rule=rule.index, position=output.position)
        if rule.key:
            record.canonical = output.context.canonical
        if self.pending:
            record.json = orjson.dumps(values)
            record.holes.extend(self.pending)
            record.key_paths.extend(rule.key)
            record.hidden.extend(rule.hidden)
        else:
            seal(record, values, rule.key, rule.hidden)
        output.records.append(record)

    def set_child_value(self, field: CompiledField) -> None:
        """Read a `from` field on the page that its parent record requested."""
        output, state = self.output, self.output.visit.state
        self.page.fields = [json_object(output.visit.values, "visit.values")]
        value = self._on_this_page(field, self.page, (), state)
        output.draft, output.draft_holes = value, self.pending
        if self.rejected or (value in (None, []) and not self.pending):
            return
        output.value = v1.Record(json=orjson.dumps(value), holes=self.pending)

    def content(self, value: Any, first_pending: int = 0) -> bytes:
        """Bytes that identify a value, with the requests for its pending parts."""
        requests = (hole.link.request for hole in self.pending[first_pending:])
        return orjson.dumps(value) + b"".join(each.url.encode() + each.body for each in requests)

    def _fill(
        self, values: dict[str, Any], fields: list[CompiledField], scope: Any, path: Path
    ) -> None:
        page, quick = self.page, not self._explain
        for field in fields:
            if field.peeks and quick:
                value = scope
                try:
                    for peek in field.peeks:
                        if (value := peek(value, page)) is None:
                            break
                    else:
                        value = value if field.untyped else field.convert(value, page)
                except _TO_BE_EXPLAINED:
                    value = None
                if value is not None and value != []:
                    values[field.name] = value
                    continue
            if field.simple:
                value = self._scalar(field, scope)
            else:
                place = path if field.flatten else (*path, field.name)
                if field.source:
                    value = self._from_another_page(field, scope, place)
                else:
                    value = self._on_this_page(field, scope, place, b"", values)
            if field.flatten:
                for name, each in (value or field.nulls()).items():
                    values.setdefault(name, each)
            elif value is None or (field.is_list and value == []):
                values[field.name] = field.empty()
            else:
                values[field.name] = value

    def _missing(self, field: CompiledField, why: list[Any], required: bool = False) -> None:
        assert isinstance(why, Nothing)
        if required or (field.required and field.default is None):
            self.rejected = True
            self.output.fail(v1.FAILURE_KIND_REQUIRED, field.dotted, why.step, why.detail)
        else:
            self.output.miss(field.dotted, why)

    def _first_found(
        self, field: CompiledField, scope: Any, steps: Steps, as_text: bool
    ) -> list[Any]:
        """What the first chain that finds something finds, or else the reason why none did."""
        error = None
        for chain in field.chains:
            if field.many and not field.exact:
                found = chain.items(scope, self.page, steps)
            else:
                found = chain.run(scope, self.page, not field.many, steps)
            if as_text and found and (type(found[0]) is not str or not found[0].strip()):
                filled = (
                    each for each in self.page.in_time(found) if not _reads_blank(each, field)
                )
                found = list(islice(filled, None if field.many else 1))
                found = found or Nothing(chain.last_line, "it is blank")
            if found:
                return found
            if error is None and isinstance(found, Nothing) and (found.error or found.empty_texts):
                error = found
        return found if error is None else error

    def _scalar(self, field: CompiledField, scope: Any) -> Any:
        """A value, or with `many` a list of values."""
        steps: Steps = [] if self._explain else None
        found = self._first_found(field, scope, steps, True)
        value: Any = None
        if isinstance(found, Nothing) and not field.required and field.default is None:
            found = found.empty_texts or found
        if found and field.takes_urls:
            found = with_srcsets_split(found)
        if not found:
            self._missing(field, found)
        elif field.many:
            value = [self._converted(field, each, steps) for each in found]
            value = value[0] if field.unwrap_single and len(value) == 1 else value
        else:
            value = self._converted(field, found[0], steps)
        if found and field.required and (value is None or value == [None] * len(found)):
            detail = f"{sample_of(found[0])!r} gave no value of the field's type"
            self._missing(field, Nothing(field.chains[-1].last_line, detail))
        if steps is not None:
            self.output.trace(field.dotted, steps, field.empty() if value is None else value)
        return value

    def _converted(self, field: CompiledField, value: Any, steps: Steps) -> Any:
        if field.untyped and type(value) is str:
            return value
        self.page.check_time()
        try:
            return field.convert(value, self.page)
        except (ValueError, orjson.JSONEncodeError) as error:
            detail = f"{sample_of(value)!r} {error}"
            self.output.fail(v1.FAILURE_KIND_CONVERSION, field.dotted, "(type)", detail)
            if steps is not None:
                steps.append(v1.TraceStep(step="(type)", error=detail))
            return None

    def _on_this_page(
        self,
        field: CompiledField,
        scope: Any,
        path: Path,
        state: bytes,
        parent: dict[str, Any] | None = None,
    ) -> Any:
        if not field.next:
            return self._value(field, scope, path, set(), parent)
        from fyke_extractor.engine.paging import PagingHistory

        first_pending, history = len(self.pending), PagingHistory(state)
        failures = dict(self.output.failures)
        value = self._value(field, scope, path, history.keys, None)
        if isinstance(value, dict) and state:
            value = {name: each for name, each in value.items() if each is not None}
        if state and not value:
            # Paging ends on an empty page, and that is no fault.
            self.output.failures, self.rejected = failures, False
        return self._request_next_page(field, value, path, history.saved(), first_pending)

    def _request_next_page(
        self,
        field: CompiledField,
        value: Any,
        path: Path,
        state: bytes,
        first_pending: int | None = None,
    ) -> Any:
        """Queue a field's next page. Gives this page's value, emptied if it repeats a page."""
        from fyke_extractor.engine.paging import PagingHistory, next_in_chain

        assert field.next
        first_pending = len(self.pending) if first_pending is None else first_pending
        history, values = (
            PagingHistory(state),
            self.page.fields[-1] if self.output.visit.child else {},
        )
        if history.repeats(self.content(value, first_pending) if value else b"") and value:
            value = type(value)() if isinstance(value, dict | list) else None
            self.output.repeats = True
            del self.pending[first_pending:]
        base = values.get(BASE, self.page.base)
        following = next_in_chain(self.output, field.next, history, bool(value), values, base)
        if following:
            linked = LinkedRequest(following[0], self.output.carried, following[1])
            hole = self._add_pending(field, linked, path, v1.FILL_APPEND, base)
            hole.link.paging, hole.link.visits[0].state = True, history.saved()
            hole.link.counted = bool(field.next.counter)
        return value

    def _value(
        self,
        field: CompiledField,
        scope: Any,
        path: Path,
        keys: set[str],
        parent: dict[str, Any] | None,
    ) -> Any:
        if field.download_to:
            return self._files(field, scope, path)
        if not field.fields and not field.each:
            return self._scalar(field, scope)
        steps: Steps = [] if self._explain else None
        found = self._first_found(field, scope, steps, False)
        if found and field.each:
            lists = [field.each.items(each, self.page, steps) for each in found]
            found = [item for items in lists for item in items] or lists[-1]
        if steps:
            self.output.trace(f"{field.dotted} (scope)", steps)
        if not found:
            self._missing(field, found, field.flatten and field.must_be_found())
            return [] if field.is_list else None
        if not field.fields:
            return [self._converted(field, each, None) for each in found]
        if field.is_list and not (field.link_each and field.source):
            return self._items(field, found, path, keys)
        if field.flatten and parent is not None:
            self._fill(parent, field.fields, found[0], path)
            return None
        values = self._object(field, found[0], path)
        return {name: value for name, value in values.items() if name not in field.hidden}

    def _files(self, field: CompiledField, scope: Any, path: Path) -> Any:
        """Queue a field's downloads. Gives the value that it keeps if they fail."""
        steps: Steps = [] if self._explain else None
        found = self._first_found(field, scope, steps, True)
        urls = urls_of(self.output, found if field.many else found[:1])
        if steps:
            self.output.trace(f"{field.dotted} (download)", steps)
        if not urls:
            no_url = Nothing(field.chains[-1].last_line, "it gave no http or https URL")
            self._missing(field, no_url if found else found)
        for position, url in enumerate(urls if field.many else urls[:1]):
            self.pending.append(file_hole(field, url, (*path, position) if field.many else path))
            self.pending[-1].required = field.must_be_found() and not self._lists_open
        return [None] * len(urls) if field.many else None

    def _object(self, field: CompiledField, scope: Any, path: Path) -> dict[str, Any]:
        values: dict[str, Any] = {}
        self.page.fields.insert(0, values)
        self._fill(values, field.fields, scope, path)
        del self.page.fields[0]
        return values

    def _items(
        self, field: CompiledField, scopes: list[Any], path: Path, keys: set[str]
    ) -> list[Any]:
        """A list field's objects, less those that lack a required field or repeat a key."""
        from fyke_extractor.engine.paging import digest

        items: list[Any] = []
        rejected = self.rejected
        self._lists_open += 1
        for scope in scopes:
            self.page.check_time()
            self.rejected, first_pending = False, len(self.pending)
            values = self._object(field, scope, (*path, len(items)))
            key = key_of(values, field.key)
            if self.rejected or (key and digest(key) in keys):
                del self.pending[first_pending:]
                continue
            if key:
                keys.add(digest(key))
            items.append({name: each for name, each in values.items() if name not in field.hidden})
        self._lists_open -= 1
        self.rejected = rejected
        if not items:
            self._missing(field, Nothing("(each)", "every item was left out"))
        return items

    def _from_another_page(self, field: CompiledField, scope: Any, path: Path) -> Any:
        """Queue the requests for a field that is read from another page.

        Gives the value that the field keeps if those requests fail.
        """
        assert field.source
        if not field.fetched:
            return None
        counter = field.next and field.next.counter
        given = {counter.name: counter.start} if counter else {}
        requests = requests_of(self.output, field.source, scope, f"{field.dotted} (from)", given)
        if not requests:
            self._missing(field, requests, field.must_be_found())
            return None
        if field.link_each:
            for position, linked in enumerate(requests):
                self._add_pending(
                    field, linked, (*path, position), v1.FILL_UNSPECIFIED, self.page.base
                )
            return [field.nulls() for _ in requests]
        fill = v1.FILL_MERGE if field.flatten else v1.FILL_UNSPECIFIED
        hole = self._add_pending(field, requests[0], path, fill, self.page.base)
        hole.required = field.must_be_found() and not self._lists_open
        return None

    def _add_pending(
        self,
        field: CompiledField,
        linked: LinkedRequest,
        path: Path,
        fill: "v1.Fill.ValueType",
        base: str,
    ) -> v1.Hole:
        """Mark a place in the record as waiting for another page.

        The visit holds only the values that the child reads, so that parents can share its result.
        """
        carried = {
            name: linked.carried[name] for name in field.reads.variables & linked.carried.keys()
        }
        values: dict[str, Any] = {}
        for scope in reversed(self.page.fields):
            values |= {name: value_at(scope, name) for name in field.reads.fields & scope.keys()}
        if field.next and field.next.builder and field.source:
            values |= linked.values
            if "://" not in field.source.template:
                values[BASE] = base
        visit = v1.Visit(
            rule=field.id, child=True, carried=_packed(carried), values=_packed(values)
        )
        link = v1.Link(request=linked.request, visits=[visit])
        self.pending.append(
            v1.Hole(path=orjson.dumps(path), fill=fill, link=link, field=field.dotted)
        )
        return self.pending[-1]


def _packed(values: dict[str, Any]) -> bytes:
    return orjson.dumps(dict(sorted(values.items()))) if values else b""


def _reads_blank(value: Any, field: CompiledField) -> bool:
    if type(value) is str:
        return not field.many and not value.strip()
    return isinstance(value, Inner | Labelled) and not text_of(value).strip()
