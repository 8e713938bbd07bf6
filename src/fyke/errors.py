"""Errors that are meant for a person. Each has an exit status and a gRPC code, and no traceback."""

import re

_COMMAND_HINT = re.compile(r" \(on the command line: [^()]*\)")


def command_hint(advice: str) -> str:
    """The part of a message that names a command's option. The rest must make sense without it.

    It is part of the text, so that it is still there when the message is stored or passed on.
    """
    return f" (on the command line: {advice})"


def without_command_hints(message: str) -> str:
    return _COMMAND_HINT.sub("", message)


class FykeError(Exception):
    """Fyke could not do what was asked; the message says why."""

    exit_status = 1
    code = "UNKNOWN"


class BadInputError(FykeError):
    """A job, an argument or a request field is wrong. The message names it."""

    exit_status = 2
    code = "INVALID_ARGUMENT"


class NotFoundError(FykeError):
    """The job, run or other thing that was named does not exist."""

    code = "NOT_FOUND"


class ConflictError(FykeError):
    """The request is well formed, but does not fit the present state."""

    code = "FAILED_PRECONDITION"


class ChoiceRequiredError(ConflictError):
    """The request could mean two things in the present state. The message says how to choose."""

    exit_status = 2


class HeldError(ConflictError):
    """The run is held, so its records go to no output until it is accepted."""

    exit_status = 3


class UnavailableError(FykeError):
    """A service, database or output is down. The same call may work later."""

    code = "UNAVAILABLE"


class DamagedStateError(FykeError):
    """What was read from the state is not what was written to it."""

    code = "DATA_LOSS"

    @classmethod
    def of(cls, cause: object) -> "DamagedStateError":
        hint = command_hint("run the job with --fresh")
        return cls(f"the state is damaged: {cause}; restore it, or start the job afresh{hint}")


class UnauthenticatedError(FykeError):
    """The server asks for a token, and the one given is missing or wrong."""

    code = "UNAUTHENTICATED"


class ForbiddenError(FykeError):
    """The operator's settings do not allow this."""

    code = "PERMISSION_DENIED"


def error_class(code: str, name: str) -> type[FykeError]:
    """The class for another process's error: the one of that name, or the first with its code.

    Only this module's classes count, since subclasses elsewhere need more than a message.
    """
    classes = [
        each
        for each in globals().values()
        if isinstance(each, type) and issubclass(each, FykeError) and each.code == code
    ] or [FykeError]
    return next((each for each in classes if each.__name__ == name), classes[0])


def missing_extra(feature: str, extra: str) -> str:
    """The message for a feature whose optional packages are not installed."""
    return f"{feature} needs the {extra} extra: run pip install '.[{extra}]' in your clone of Fyke"
