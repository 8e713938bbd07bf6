"""A job's text on its way between the coordinator and a form."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from fyke import v1
from fyke.errors import BadInputError, ConflictError, NotFoundError
from fyke.languages import compile_sources, to_yaml
from fyke.runtime.peers import Peers


class QuestionError(ConflictError):
    """The user has to decide something first. The same request, with an answer, goes through."""

    def __init__(self, question: str, choices: dict[str, str]) -> None:
        super().__init__(question)
        # Each answer, with the words for its button.
        self.choices = choices


def _agreed_version(answers: Sequence[str], name: str, seen: str) -> str:
    """The version that may be overwritten: the last that the user agreed to, or the one seen."""
    prefix = f"replace:{name}:"
    return [seen, *(each.removeprefix(prefix) for each in answers if each.startswith(prefix))][-1]


@dataclass
class JobDraft:
    """A job's source texts, params and input files, while they are being edited."""

    sources: list[v1.Source]
    # What --set gave.
    params: dict[str, str] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    # The stored job or registry entry that the edits began from, if any, and its version then.
    origin: str = ""
    version: str = ""

    @classmethod
    async def of_job(cls, peers: Peers, name: str) -> Self:
        stored = await peers.coordinator.get_job(v1.GetJobRequest(name=name, with_files=True))
        job, files = stored.job, dict(stored.job.files)
        draft = cls(list(stored.sources), {}, files, name, stored.version)
        with contextlib.suppress(BadInputError):
            written = draft.compile().params
            draft.params = {
                key: value for key, value in job.params.items() if written.get(key) != value
            }
            if draft.compile() == job:
                return draft
        # It came with no text, or with options that its text lacks, which saving must not drop.
        source = v1.Source(name=f"{name}.yaml", text=to_yaml(job))
        return cls([source], {}, files, name, stored.version)

    @classmethod
    async def of_rules(cls, peers: Peers, name: str) -> Self:
        found = await peers.registry.get_rules(v1.GetRulesRequest(name=name))
        return cls(list(found.rules.sources), origin=name, version=str(found.rules.version))

    def compile(self) -> v1.Job:
        return compile_sources(self.sources, self.params, self.files)

    async def submit(
        self, peers: Peers, mode: "v1.SubmitMode.ValueType", answers: Sequence[str] = ()
    ) -> str:
        """Submit the job, and return its name. The coordinator refuses to overwrite unseen work."""
        name = self.compile().name
        asked = v1.SubmitJobRequest(
            sources=self.sources,
            params=self.params,
            files=self.files,
            mode=mode,
            replace=True,
            expected_version=_agreed_version(answers, name, self._version_of(name)),
        )
        if self.origin not in ("", name) and await self._is_renamed(peers, name, answers):
            asked.renamed_from = self.origin
        try:
            await peers.coordinator.submit_job(asked)
        except ConflictError:
            current = (await _stored(peers, name)).version
            if current == asked.expected_version:
                raise
            if not current:
                question, label = f"the job {name} was deleted meanwhile", "Save it again"
            elif name == self.origin:
                question = "this job was changed meanwhile, and saving would undo that"
                label = "Overwrite the newer version"
            else:
                question, label = f"there is a job named {name} already", "Replace it"
            raise QuestionError(question, {f"replace:{name}:{current}": label}) from None
        return name

    async def _is_renamed(self, peers: Peers, name: str, answers: Sequence[str]) -> bool:
        """Whether the job under its old name is to lose its schedule."""
        if "copy" in answers or not (await _stored(peers, self.origin)).job.schedule.cron:
            return False
        if "rename" in answers:
            return True
        raise QuestionError(
            f"this saves a new job, {name}. {self.origin} keeps its runs, and is still scheduled",
            {"rename": f"Stop scheduling {self.origin}", "copy": "Keep both"},
        )

    async def publish(
        self, peers: Peers, name: str, comment: str, answers: Sequence[str] = ()
    ) -> v1.RuleVersion:
        """Add a version to the registry, which refuses to put it over one that was not seen."""
        expected = _agreed_version(answers, name, self._version_of(name)) or "0"
        if not (expected.isdecimal() and len(expected) < 18):
            raise BadInputError("the version of published rules is a whole number")
        if expected == "0" and f"replace:{name}:0" not in answers:
            await _ask_if_withdrawn(peers, name)
        asked = v1.PutRulesRequest(
            name=name,
            sources=self.sources,
            comment=comment,
            params=self.params,
            files=self.files,
            expected_version=int(expected),
        )
        try:
            return (await peers.registry.put_rules(asked)).rules
        except ConflictError:
            history = await peers.registry.list_rule_versions(v1.ListRuleVersionsRequest(name=name))
        newest = history.versions[0]
        if newest.deleted:
            question = f"the rules {name} were withdrawn meanwhile"
            raise QuestionError(question, {f"replace:{name}:0": "Publish them again"})
        state = "were changed meanwhile" if name == self.origin else "exist already"
        raise QuestionError(
            f"the rules {name} {state}. Every job that follows them would use yours instead",
            {f"replace:{name}:{newest.version}": f"Replace version {newest.version}"},
        )

    def _version_of(self, name: str) -> str:
        return self.version if name == self.origin else ""


async def _ask_if_withdrawn(peers: Peers, name: str) -> None:
    """The registry takes a withdrawn name as free, but jobs may still follow it."""
    listed = await peers.registry.list_rules(v1.ListRulesRequest(with_deleted=True))
    if any(each.name == name and each.deleted for each in listed.rules):
        raise QuestionError(
            f"there are withdrawn rules named {name}. Every job that follows them would use yours",
            {f"replace:{name}:0": "Publish under that name"},
        )


async def _stored(peers: Peers, name: str) -> v1.GetJobResponse:
    """The job, which is blank if there is none."""
    try:
        return await peers.coordinator.get_job(v1.GetJobRequest(name=name))
    except NotFoundError:
        return v1.GetJobResponse()
