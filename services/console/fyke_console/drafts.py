"""A job's text on its way between the coordinator and a form."""

import contextlib
import hashlib
from dataclasses import dataclass, field
from typing import Self

from fyke import v1
from fyke.errors import BadInputError, ConflictError, NotFoundError
from fyke.languages import compile_sources, to_yaml
from fyke.runtime.peers import Peers


class NameTakenError(ConflictError):
    """Submitting would overwrite a job that the user did not set out to change."""


@dataclass
class JobDraft:
    """A job's source texts, params and input files, while they are being edited."""

    sources: list[v1.Source]
    # What --set gave.
    params: dict[str, str] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    async def of_job(cls, peers: Peers, name: str) -> Self:
        stored = await peers.coordinator.get_job(v1.GetJobRequest(name=name, with_files=True))
        job, files = stored.job, dict(stored.job.files)
        draft = cls(list(stored.sources), files=files)
        with contextlib.suppress(BadInputError):
            written = draft.compile().params
            draft.params = {
                key: value for key, value in job.params.items() if written.get(key) != value
            }
            if draft.compile() == job:
                return draft
        # It came with no text, or with options that its text lacks, which saving must not drop.
        return cls([v1.Source(name=f"{name}.yaml", text=to_yaml(job))], files=files)

    @classmethod
    async def of_rules(cls, peers: Peers, name: str) -> Self:
        found = await peers.registry.get_rules(v1.GetRulesRequest(name=name))
        return cls(list(found.rules.sources))

    @property
    def fingerprint(self) -> str:
        """A hash of the texts, by which a form notices that they changed after it was shown."""
        text = repr([(source.name, source.text) for source in self.sources])
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def check_is(self, fingerprint: str) -> None:
        if fingerprint != self.fingerprint:
            raise ConflictError("the rules were changed meanwhile; look at them again first")

    def compile(self) -> v1.Job:
        return compile_sources(self.sources, self.params, self.files)

    async def submit(
        self, peers: Peers, mode: "v1.SubmitMode.ValueType", *, may_replace: str = ""
    ) -> str:
        """Submit the job to the coordinator, and return its name."""
        name = self.compile().name
        if name != may_replace:
            with contextlib.suppress(NotFoundError):
                await peers.coordinator.get_job(v1.GetJobRequest(name=name))
                raise NameTakenError(f"there is a job named {name} already")
        asked = v1.SubmitJobRequest(
            sources=self.sources, params=self.params, files=self.files, mode=mode, replace=True
        )
        await peers.coordinator.submit_job(asked)
        return name
