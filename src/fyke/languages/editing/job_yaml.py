"""A start or another schedule in a job file."""

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.editing.yaml_editor import NoPlaceError, YamlEditor
from fyke.languages.jobfile.printer import to_data
from fyke.templates import escape


def start_at(url: str) -> v1.Start:
    """A start for exactly this URL, whose braces are no placeholders."""
    return v1.Start(request=v1.RequestTemplate(url=escape(url)))


def set_schedule(source: v1.Source, cron: str, tz: str) -> None:
    """Change the schedule in a job file's text. An empty cron line removes it."""
    editor = YamlEditor(source.text)
    if cron:
        schedule = to_data(v1.Job(schedule=v1.Schedule(cron=cron, tz=tz)))["schedule"]
        try:
            editor.set(editor.root, "schedule", schedule)
        except NoPlaceError:
            raise BadInputError(f"{source.name} is no job file") from None
    else:
        editor.remove(editor.root, "schedule")
    source.text = editor.result()
