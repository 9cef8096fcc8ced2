"""The error that a model call raises."""

from typing import Literal

Fault = Literal["unavailable", "busy", "failed", "timeout", "too_long", "rejected"]


class ModelError(Exception):
    """The model gave no reply. The message never quotes the request or the response."""

    def __init__(self, message: str, fault: Fault, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after

    @property
    def retry(self) -> bool:
        """Whether asking the same again can help."""
        return self.fault not in ("too_long", "rejected")

    @property
    def is_general(self) -> bool:
        """Whether it holds for every call to the model, and so says nothing of this one."""
        return self.fault in ("unavailable", "busy")
