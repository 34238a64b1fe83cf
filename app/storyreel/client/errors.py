"""What can go wrong in a call."""


class ClientError(Exception):
    """The message names the cause and the cure. `code` is stable, and is the server's where it gave one."""

    def __init__(self, code: str, detail: str, retry_after_s: float | None = None) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.retry_after_s = retry_after_s
        """Set where the server says that the same call may work later."""

    def __str__(self) -> str:
        return self.detail


class UnreachableError(ClientError):
    """The server, or a proxy's way to it, is down or silent. The call may still have taken effect."""


class ProblemError(ClientError):
    """The server answered with a problem document."""


class StoryFailedError(ClientError):
    """The story that was waited for could not be told."""
