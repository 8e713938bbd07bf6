"""What the workbench's script sends with each question: a page, and the rules being written."""

import base64
import contextlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self

from aiohttp import web
from google.protobuf.message import DecodeError

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import SourceError, to_yaml
from fyke.languages.editing import fields as editing
from fyke.languages.editing.job_yaml import start_at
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
        draft.version = text_in(values, "version")
        return cls(peers, values, source, draft)

    def text(self, name: str) -> str:
        return text_in(self.values, name).strip()

    def texts(self, name: str) -> list[str]:
        given = self.values.get(name) or []
        if not isinstance(given, list):
            raise BadInputError(f"{name} must be a list")
        return [text_in({name: each}, name) for each in given]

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
        return self._page_in("page")

    @cached_property
    def detail(self) -> v1.Page:
        """A page that one of the open page's records links to."""
        return self._page_in("detail")

    @property
    def address(self) -> str:
        """The URL that the open page was asked for by. Redirects and actions lead on from it."""
        return self.text("address") or (self.page.url if self.has_page else "")

    @property
    def answers(self) -> list[str]:
        return self.texts("answers")

    def _page_in(self, name: str) -> v1.Page:
        try:
            return v1.Page.FromString(bytes_in(self.values, name))
        except DecodeError:
            raise BadInputError("the page is damaged; open it again") from None

    @cached_property
    def job(self) -> v1.Job:
        if self.is_blank:
            raise BadInputError("there are no rules yet; click on the page to make a field")
        return self.draft.compile()

    def job_to_edit(self) -> v1.Job:
        """A copy of the job. Where there is no text yet, one that starts at the open page."""
        if self.is_blank:
            return v1.Job(name=self.name, starts=[start_at(self.address)] if self.address else [])
        try:
            return self.draft.compile()
        except SourceError as error:
            raise BadInputError(f"mend line {error.line} of the rules first") from None

    def changed_to(self, job: v1.Job) -> dict[str, str]:
        """The editor's new name and text, which give this job."""
        text = editing.change_job(self.source, self.job_to_edit(), job, self.compile_with)
        return {"name": self.source.name, "text": text}

    def as_yaml(self, job: v1.Job) -> dict[str, str]:
        """As `changed_to`, but a lone file in another language is rewritten as YAML."""
        if editing.is_job_yaml(self.source) or len(self.draft.sources) > 1:
            return self.changed_to(job)
        return {"name": self.yaml_name, "text": to_yaml(job)}

    @property
    def yaml_name(self) -> str:
        return f"{PurePath(self.source.name).stem or 'rules'}.yaml"

    def compile_with(self, edited: v1.Source) -> v1.Job:
        """Compile the job with this source in place of the editor's."""
        sources = [edited if each is self.source else each for each in self.draft.sources]
        return replace(self.draft, sources=sources).compile()

    @property
    def name(self) -> str:
        """The job's name; for rules that are only beginning, the site's."""
        with contextlib.suppress(BadInputError):
            return self.job.name
        url = weburl.normalize(self.address)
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
