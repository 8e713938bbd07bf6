"""The files that were chosen in a job's form."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Self

from aiohttp import web

from fyke import v1
from fyke.content import textfile
from fyke.errors import BadInputError
from fyke.languages.load import ENDINGS, ending_of
from fyke_console.drafts import JobDraft, QuestionError
from fyke_console.pages import text_in
from fyke_console.workbench_request import bytes_in


@dataclass
class Uploads:
    """Chosen files, by name. A refused form carries them, as a browser would forget them."""

    files: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, form: Any) -> Self:
        uploads = cls()
        for key in filter(lambda key: key.startswith("kept:"), form):
            uploads.files[key.removeprefix("kept:")] = bytes_in(form, key)
        for upload in form.getall("files", []):
            if isinstance(upload, web.FileField):
                uploads.files[text_in({"file": upload.filename}, "file")] = upload.file.read()
        return uploads

    @property
    def encoded(self) -> dict[str, str]:
        return {name: base64.b64encode(content).decode() for name, content in self.files.items()}

    def add_to(self, draft: JobDraft, answers: Sequence[str]) -> None:
        """A file in a rule language moves into the draft's texts. Any other is an input file."""
        texts = []
        for name, content in list(self.files.items()):
            opening = v1.Source(name=name, text=content[:4096].decode(errors="replace"))
            if ending_of(opening) in ENDINGS:
                # One that cannot be read must not come back with the form.
                del self.files[name]
                texts.append(v1.Source(name=name, text=textfile.decode(name, content)))
                self.files[name] = content
            else:
                # A browser sends no folder, though the job may name one.
                known = (path for path in draft.files if PurePath(path).name == name)
                draft.files[next(known, name)] = content
        if texts:
            draft.sources = _merged(draft.sources, texts, answers)
        for text in texts:
            del self.files[text.name]
        if not any(source.text.strip() for source in draft.sources):
            raise BadInputError("write the job, or choose its file")


def _merged(
    typed: list[v1.Source], uploaded: list[v1.Source], answers: Sequence[str]
) -> list[v1.Source]:
    """An upload replaces the text of its name. Whether it replaces another, the user says."""
    sources = [source for source in typed if source.text.strip()]
    names = [PurePath(source.name).name for source in sources]
    others = [at for at, name in enumerate(names) if all(name != each.name for each in uploaded)]
    added = []
    for number, upload in enumerate(uploaded):
        chosen = next((at for at in others if f"file:{number}:{at}" in answers), None)
        is_extended = any(f"extends: {upload.name}" in source.text for source in sources)
        if upload.name in names:
            at = names.index(upload.name)
            sources[at] = v1.Source(name=sources[at].name, text=upload.text)
        elif chosen is not None:
            # A job may be named for its file, and is to stay the same job.
            name = PurePath(sources[chosen].name).with_suffix(PurePath(upload.name).suffix)
            sources[chosen] = v1.Source(name=str(name), text=upload.text)
            others.remove(chosen)
        elif not others or is_extended or f"file:{number}" in answers:
            added.append(upload)
        else:
            choices = {f"file:{number}:{at}": f"Replace {names[at]}" for at in others}
            raise QuestionError(
                f"is {upload.name} a new version of the job's text, or a further part of it?",
                choices | {f"file:{number}": "Add it as a further part"},
            )
    return sources + added
