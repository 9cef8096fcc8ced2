"""The error that a model call raises."""

from typing import Literal

Fault = Literal["unavailable", "busy", "failed", "timeout", "too_long", "rejected", "filtered"]
"""The kinds of failed call, by what caused them.

Of the account or the server, so that every call would fail: `unavailable`. Of the moment: `busy`, `failed` and
`timeout`. Of this prompt alone: `too_long`, `rejected` and `filtered` (by the provider's moderation).
"""


class ModelError(Exception):
    """The model gave no usable reply. The message never quotes the request or the response.

    Args:
        message: What happened, and what to do about it.
        fault: The kind of fault.
        retry_after: The seconds that the server asked us to wait.
        status: The HTTP status, if there was one.
        is_billed: Whether the provider did the work, and may charge for it.
    """

    def __init__(
        self,
        message: str,
        fault: Fault,
        retry_after: float | None = None,
        *,
        status: int | None = None,
        is_billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.status = status
        self.is_billed = is_billed

    @property
    def retry(self) -> bool:
        """Whether asking the same again can help."""
        return self.fault not in ("too_long", "rejected", "filtered")

    @property
    def is_general(self) -> bool:
        """Whether the error affects every call to the model, so that it says nothing about this prompt."""
        return self.fault in ("unavailable", "busy")
