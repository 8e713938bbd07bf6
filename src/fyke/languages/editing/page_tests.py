"""One more test in a job file."""

from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import SequenceNode

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.editing.yaml_editor import NoPlaceError, YamlEditor, value_of
from fyke.languages.jobfile.printer import to_data

_BOM = "\ufeff"


def with_test(text: str, test: v1.PageTest, job: v1.Job) -> str:
    """The text of the job's own file, with the test after its others."""
    entry = to_data(v1.Job(params=job.params, tests=[test]))["tests"][0]
    body = text.removeprefix(_BOM)
    try:
        editor = YamlEditor(body)
        tests = value_of(editor.root, "tests")
        if isinstance(tests, SequenceNode):
            editor.append(tests, entry)
        elif job.tests:
            # A new list would replace the one test, or those that the file inherits.
            raise NoPlaceError
        else:
            editor.set(editor.root, "tests", [entry])
    except (NoPlaceError, YAMLError):
        raise BadInputError(
            "cannot add a test here: the job file needs its own `tests`, written as a list"
        ) from None
    return _BOM * text.startswith(_BOM) + editor.result()
