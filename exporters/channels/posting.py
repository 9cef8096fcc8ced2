"""Posts JSON to a channel."""

import httpx

from exporters.channels.errors import DeliveryError

TIMEOUT_SECONDS = 10
LONGEST_WAIT_SECONDS = 3600


def post(name: str, url: str, body: bytes, headers: dict[str, str]) -> None:
    headers = {"content-type": "application/json", "user-agent": "turnwatch", **headers}
    try:
        # Streamed, because only the status matters and a body could be endless.
        with httpx.stream("POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS) as response:
            status, wait = response.status_code, response.headers.get("retry-after", "")
    except httpx.HTTPError as error:
        raise DeliveryError(f"{name} could not be reached ({type(error).__name__})") from None
    if not httpx.codes.is_success(status):
        raise DeliveryError(
            f"{name} answered HTTP {status}",
            retry=status >= 500 or status in (408, 429),
            wait_seconds=min(int(wait[:9]), LONGEST_WAIT_SECONDS) if wait.isdecimal() else 0,
        )
