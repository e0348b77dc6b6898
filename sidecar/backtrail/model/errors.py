"""Every error that Backtrail raises on purpose. Each message names the place, the cause and the way out."""


class BacktrailError(Exception):
    """The base of Backtrail's errors. The command line prints the message and exits 2."""


class UsageError(BacktrailError):
    """An argument makes no sense, or an output cannot be written where it was asked for."""


class ConfigError(BacktrailError):
    """A config is invalid, or does not fit the recording."""


class InputError(BacktrailError):
    """A recording or a file of outcomes is missing, foreign, ambiguous or past a limit."""


class NotFoundError(BacktrailError):
    """The workspace has no incident with that id."""


class WorkspaceError(BacktrailError):
    """The workspace cannot be opened or written."""


class ReplayError(BacktrailError):
    """A replay was refused, or its policy, adapter or simulation failed. It earns no tier."""


class PolicyMismatchError(BacktrailError):
    """An ensemble or a gate is bound to one policy's hash, and was asked about another policy."""


class AccessError(BacktrailError):
    """The token is missing or wrong, or a path lies outside the folders that the sidecar may read."""


class UnavailableError(BacktrailError):
    """Try again later: a clip is pending, or the sidecar is absent, busy or stopping."""


def type_name(error: BaseException) -> str:
    """The nearest of these types, so that an error keeps it from one process to another."""
    return next((kind for kind in type(error).__mro__ if kind.__module__ == __name__), BacktrailError).__name__


def named(name: str, text: str) -> BacktrailError:
    return next((kind for kind in BacktrailError.__subclasses__() if kind.__name__ == name), BacktrailError)(text)
