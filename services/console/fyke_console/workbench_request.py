"""What the workbench's script sends with each question: a page, and the rules being written."""

import base64
import contextlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from aiohttp import web
from google.protobuf.message import DecodeError

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.editing import fields as editing
from fyke.runtime.peers import Peers
from fyke.web import weburl
from fyke_console.drafts import JobDraft
from fyke_console.pages import PEERS, text_in


async def draft_of(peers: Peers, job: str, rules: str) -> JobDraft:
    """The stored job or registry entry that the workbench was opened on, if any."""
    if rules:
        return await JobDraft.of_rules(peers, rules)
    return await JobDraft.of_job(peers, job) if job else JobDraft([])


def bytes_in(values: dict[str, Any], name: str) -> bytes:
    try:
        return base64.b64decode(values.get(name) or "", validate=True)
    except (ValueError, TypeError):
        raise BadInputError(f"{name} must be base64") from None


@dataclass(frozen=True)
class WorkbenchRequest:
    """One call from the workbench: the page being looked at, and the rules being written."""

    peers: Peers
    values: dict[str, Any]
    # The editor's text, and the draft in which it stands beside its job's other files.
    source: v1.Source
    draft: JobDraft

    @classmethod
    async def of(cls, request: web.Request) -> Self:
        try:
            values = await request.json()
        except (ValueError, LookupError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise BadInputError("the request must be a JSON object")
        peers, file = request.app[PEERS], text_in(values, "file")
        source = v1.Source(name=text_in(values, "name").strip(), text=text_in(values, "text"))
        draft = await draft_of(peers, text_in(values, "job"), text_in(values, "rules"))
        if len(draft.sources) > 1:
            draft.sources = [source if each.name == file else each for each in draft.sources]
        else:
            draft.sources = [source]
        # An override goes when its param is edited out, since the workbench cannot change it.
        words = {word for each in draft.sources for word in re.findall(r"[\w-]+", each.text)}
        draft.params = {name: value for name, value in draft.params.items() if name in words}
        return cls(peers, values, source, draft)

    def text(self, name: str) -> str:
        return text_in(self.values, name).strip()

    @property
    def has_page(self) -> bool:
        return bool(self.values.get("page"))

    @property
    def is_blank(self) -> bool:
        return not any(source.text.strip() for source in self.draft.sources)

    @cached_property
    def page(self) -> v1.Page:
        if not self.has_page:
            raise BadInputError("open a page first")
        try:
            return v1.Page.FromString(bytes_in(self.values, "page"))
        except DecodeError:
            raise BadInputError("the page is damaged; open it again") from None

    @cached_property
    def job(self) -> v1.Job:
        if self.is_blank:
            raise BadInputError("there are no rules yet; click on the page to make a field")
        return self.draft.compile()

    def compile_with(self, edited: v1.Source) -> v1.Job:
        """Compile the job with this source in place of the editor's."""
        sources = [edited if each is self.source else each for each in self.draft.sources]
        return replace(self.draft, sources=sources).compile()

    @property
    def name(self) -> str:
        """The job's name; for rules that are only beginning, the site's."""
        with contextlib.suppress(BadInputError):
            return self.job.name
        url = weburl.normalize(self.page.url)
        host = weburl.host_of(url).removeprefix("www.") if url else ""
        return "site" if not host or weburl.is_address(host) else re.sub(r"[^\w.-]", "-", host)[:60]

    async def extract(
        self, job: v1.Job, page: v1.Page, *, explain: bool = False
    ) -> v1.ExtractResponse:
        rules = v1.Rules(job=job)
        rules.job.files.clear()
        asked = v1.ExtractRequest(page=page, rules=rules, explain=explain)
        position = editing.rule_for(job, page.url)
        if position is not None and editing.runs_on_request(job.rules[position]):
            asked.named_rules.append(f"#{position + 1}")
        extracted = await self.peers.extractor.extract(asked)
        if extracted.problem.reason:
            raise BadInputError(f"the page gave nothing: {extracted.problem.detail}")
        return extracted
