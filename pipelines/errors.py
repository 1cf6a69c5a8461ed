"""The two errors that reach a user as one line instead of a traceback."""


class InputError(ValueError):
    """Bad usage or a bad file. The message names the file, the row and the cause. Exit code 2."""


class RefusedError(RuntimeError):
    """The request is well formed and the answer is no. Exit code 1."""
