"""From files or texts to one checked Job."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from fyke import v1
from fyke.content import textfile
from fyke.errors import BadInputError
from fyke.languages import checks
from fyke.languages.checks import literal_braces
from fyke.languages.locations import Fault, FieldPath, Location, LoweredFile, shorten, suggest
from fyke.languages.spelling import name_of_file

if TYPE_CHECKING:
    from fyke.languages.jobfile.document import YamlNode

MAX_SOURCE_BYTES = 4 * 2**20
MAX_INPUT_BYTES = 64 * 2**20
_JOB_FILES = (".yaml", ".yml", ".json")
ENDINGS = (*_JOB_FILES, ".crs", ".ruiji", ".feed", ".rule")
_RUIJI_START = re.compile(
    r"\ufeff?\s*(?:#\w+\s+)?(?:##\s*(?:request|extract|rule|setting|storage)\b"
    r"|\[(?:address|expression|blocks?|tile|meta)\]|(?:css|xpath|jpath|reg) )",
    re.IGNORECASE,
)

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
# Gives an input file's bytes, from the name of the source that asks for it and its own name.
_ReadInput = Callable[[str, str], bytes]


class LoadedJob(NamedTuple):
    """A checked Job, with the texts that it came from and the warnings about them."""

    job: v1.Job
    sources: list[v1.Source]
    # Each begins with file, line and column.
    warnings: list[str]

    @property
    def paths(self) -> list[Path]:
        """The paths of the job's own files and of its input files."""
        own = [Path(source.name) for source in self.sources]
        return own + [path.parent / name for path in own for name in self.job.files]


def load_job(
    paths: Paths,
    params: Mapping[str, str] | None = None,
    *,
    plugins: Iterable[str] | None = None,
) -> LoadedJob:
    """Read one job from its files, and the input files that it names, which lie beside them.

    Give `plugins`, even none, if the job is to run on this machine: each `proc` must then exist.
    """
    return load_with_tests(paths, params, plugins=plugins)[0]


def load_with_tests(
    paths: Paths,
    params: Mapping[str, str] | None = None,
    *,
    plugins: Iterable[str] | None = None,
) -> tuple[LoadedJob, list[Location]]:
    """As `load_job`, with the place where each of the job's tests is written."""
    sources = read_sources(paths)
    folders = {textfile.sendable(str(path)): path.parent for path in _listed(paths)}

    def read_input(source: str, name: str) -> bytes:
        return _read(folders.get(source, Path(source).parent) / name, MAX_INPUT_BYTES)

    job, warnings, parts = _compile(sources, params or {}, read_input, plugins)
    places = [part.place_of(("tests", n)) for part in parts for n in range(len(part.job.tests))]
    return LoadedJob(job, sources, warnings), places


def compile_sources(
    sources: Iterable[v1.Source],
    params: Mapping[str, str] | None = None,
    files: Mapping[str, bytes] | None = None,
) -> v1.Job:
    """Compile one job from its texts. Input files come from `files`, never from the disk."""

    def read_input(source: str, name: str) -> bytes:
        if name not in (files or {}):
            raise BadInputError(f"the input file {shorten(name)} was not sent with the job")
        return (files or {})[name]

    return _compile(list(sources), params or {}, read_input)[0]


def read_sources(paths: Paths) -> list[v1.Source]:
    return with_extended(list(map(_read_source, _listed(paths))))


def with_extended(sources: list[v1.Source]) -> list[v1.Source]:
    """The sources, and after them those that they extend, which are read from the disk."""
    known = {os.path.normpath(source.name): source for source in sources}
    added = []

    def find(path: str) -> v1.Source:
        if path not in known:
            added.append(known.setdefault(path, _read_source(Path(path))))
        known[path].extended = True
        return known[path]

    for source in sources:
        if ending_of(source) in _JOB_FILES and "extends" in source.text:
            _parsed(source, find)
    return sources + added


def _parsed(source: v1.Source, find: Callable[[str], v1.Source]) -> "YamlNode":
    """A job file's keys, with those that it inherits. `find` gives the source at a path."""
    from fyke.languages.jobfile import document

    root = document.parse(source.name, _text_of(source))
    if not (isinstance(root.value, dict) and "extends" in root.value):
        return root
    from fyke.languages.jobfile import extends

    def read(path: str) -> "YamlNode":
        base = find(path)
        return document.parse(base.name, _text_of(base))

    return extends.resolve(root, read)


def _own_parts(sources: Sequence[v1.Source]) -> list[tuple[v1.Source, "YamlNode | None"]]:
    """The sources that no other extends. Those that are job files come parsed."""
    extended: set[int] = set()

    def find(path: str) -> v1.Source:
        found = [each for each in sources if os.path.normpath(each.name) == path]
        # The registry keeps files without their folders.
        found = found or [each for each in sources if each.name == PurePath(path).name]
        if not found:
            raise BadInputError(f"{shorten(path)} was not sent with the job")
        extended.add(id(found[0]))
        return found[0]

    parts = [
        (each, _parsed(each, find) if ending_of(each) in _JOB_FILES else None) for each in sources
    ]
    return [(source, root) for source, root in parts if id(source) not in extended]


def _listed(paths: Paths) -> list[Path]:
    return list(map(Path, [paths] if isinstance(paths, str | PathLike) else paths))


def _read_source(path: Path) -> v1.Source:
    name = textfile.sendable(str(path))
    text = textfile.decode(name, _read(path, MAX_SOURCE_BYTES))
    return v1.Source(name=name, text=text)


def _read(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except UnicodeEncodeError:
        raise BadInputError(f"this locale cannot spell {path}; set PYTHONUTF8=1") from None
    except (OSError, ValueError) as error:
        raise BadInputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(data) > limit:
        raise BadInputError(f"{path} is larger than the limit of {limit >> 20} MiB")
    return data


def ending_of(source: v1.Source) -> str:
    """The file's ending. A .txt file of RuiJi's counts as a .feed, .rule or .ruiji."""
    ending = PurePath(source.name).suffix.lower()
    if ending != ".txt" or not _RUIJI_START.match(source.text):
        return ending
    has_address = re.search(r"(?im)^[ \t]*\[address\]", source.text)
    return ".feed" if has_address else ".rule" if "##" in source.text else ".ruiji"


def _text_of(source: v1.Source) -> str:
    if len(source.text) > MAX_SOURCE_BYTES:
        raise Location(source.name).error(f"larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB")
    return re.sub(r"\r\n?", "\n", source.text.removeprefix("\ufeff"))


def _lower(
    source: v1.Source, root: "YamlNode | None", params: Mapping[str, str], endings: set[str]
) -> LoweredFile:
    """Translate one file with its language's front end, which is imported only now."""
    name, ending = source.name, ending_of(source)
    if ending not in ENDINGS:
        raise BadInputError(f"{shorten(name)} must end in one of {' '.join(ENDINGS)}")
    if ending == ".crs":
        from fyke.languages.creeper.lowering import lower as lower_creeper

        return lower_creeper(name, _text_of(source), params)
    if root is None:
        from fyke.languages.ruiji.jobs import lower as lower_ruiji

        return lower_ruiji(
            name, _text_of(source), ending, handing_over={".feed", ".rule"} <= endings
        )
    from fyke.languages.jobfile import reader

    if ending == ".json" and isinstance(root.value, list):
        from fyke.languages import htmlextractor

        return htmlextractor.lower(root)
    return reader.lower(root, params)


def _compile(
    sources: Sequence[v1.Source],
    params: Mapping[str, str],
    read_input: _ReadInput,
    plugins: Iterable[str] | None = None,
) -> tuple[v1.Job, list[str], list[LoweredFile]]:
    if not sources:
        raise BadInputError("no job file was given")
    for name, value in params.items():
        if re.search("[\ud800-\udfff]", value):
            raise BadInputError(f"the value of the param {name} is not UTF-8")
    endings = set(map(ending_of, sources))
    parts = [_lower(source, root, params, endings) for source, root in _own_parts(sources)]
    settable = [name for part in parts for name in part.settable]
    for name in params:
        if name not in settable:
            ending = suggest(name, settable) or "; it has none"
            raise BadInputError(f"cannot set {name}: {parts[0].file} has no such param{ending}")
    _keep_requests_apart(parts)
    job = v1.Job()
    for part in parts:
        _read_inputs(part, read_input, job.files)
        _clear_restated(job, part)
        job.MergeFrom(part.job)
    job.name = next((part.job.name for part in parts if part.job.name), name_of_file(parts[0].file))
    literal_braces.escape_in_requests(job)
    try:
        doubts = checks.check(job, plugins)
    except Fault as fault:
        raise _place_of(fault, parts).error(fault.message) from None
    warnings = [warning for part in parts for warning in part.warnings]
    warnings += [_place_of(each, parts).warning(each.message) for each in doubts]
    return job, warnings, parts


def _keep_requests_apart(parts: list[LoweredFile]) -> None:
    """Refuse to join files if one's cookies or passwords would go to another's site."""
    starting = [part for part in parts if part.job.starts]
    for earlier, part in itertools.pairwise(starting):
        if part.job.request != earlier.job.request:
            raise part.place_of(("starts", 0)).error(
                f"this file and {earlier.file} each have starts, but different request options;"
                " run them as two jobs"
            )


def _clear_restated(message: Any, part: LoweredFile, at: FieldPath = ()) -> None:
    """Clear the settings that a later file gives again, so that it can say false or 0."""
    for field, value in message.ListFields():
        if field.is_repeated:
            continue
        if field.message_type and field.message_type.name != "Duration":
            _clear_restated(value, part, (*at, field.name))
        elif (*at, field.name) in part.places:
            message.ClearField(field.name)


def _read_inputs(part: LoweredFile, read_input: _ReadInput, earlier: Mapping[str, bytes]) -> None:
    for index, start in enumerate(part.job.starts):
        for kind in ("csv", "list"):
            name = getattr(start, kind)
            if not name or name in part.job.files:
                continue
            place = part.place_of(("starts", index, kind))
            try:
                content = part.job.files[name] = read_input(place.file, name)
            except BadInputError as error:
                raise place.error(str(error)) from None
            if earlier.get(name, content) != content:
                raise place.error(f"an earlier file has another {shorten(name)}; rename one")


def _place_of(fault: Fault, parts: list[LoweredFile]) -> Location:
    """Find the file that gave the faulty part: lists were joined, and otherwise the last won."""
    path: FieldPath = fault.path
    if len(path) > 1 and isinstance(index := path[1], int):
        for part in parts:
            count = len(getattr(part.job, str(path[0])))
            if index < count:
                return part.place_of((path[0], index, *path[2:]), fault.text, fault.offset)
            index -= count
    givers = (p for p in reversed(parts) if {path, path[:1], fault.text} & p.places.keys())
    return next(givers, parts[0]).place_of(path, fault.text, fault.offset)
