"""Failures that are shown as one sentence, with no traceback."""


class VbeError(Exception):
    """A failure whose message names the cause and the remedy."""


class InputError(VbeError):
    """The user's files or settings cannot be evaluated as they are."""


class BadField(InputError):
    """One field of a form is at fault. `field` is the name of its argument or setting."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class ModelUnavailable(VbeError):
    """A model's weights cannot be had. The message says why, and how to supply them."""


class NotAllowed(InputError):
    """The visitor may not see or change this. It is also the answer for what does not exist."""
