"""How a delivery fails."""


class DeliveryError(Exception):
    """The channel did not take the notice. The message never holds the URL, which may be a secret."""

    def __init__(self, message: str, *, retry: bool = True, wait_seconds: int = 0) -> None:
        super().__init__(message)
        self.retry = retry
        """Whether the same notice can succeed later without anyone's help."""
        self.wait_seconds = wait_seconds
