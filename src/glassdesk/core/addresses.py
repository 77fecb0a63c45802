"""Which addresses a key may be sent to."""

from urllib.parse import urlsplit

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def is_this_computer(url: str) -> bool:
    return urlsplit(url).hostname in LOOPBACK


def exposes_keys(url: str, setting: str) -> str | None:
    """Why no trading key may go to this URL, which `setting` holds. None if one may."""
    try:
        parts = urlsplit(url)
        private = parts.scheme == "https" or (parts.scheme == "http" and is_this_computer(url))
        if private and parts.hostname and parts.port != 0:
            return None
    except ValueError:
        pass
    return (
        f"{setting} must be a URL like https://host:port. Plain http would expose the keys, so it "
        "is allowed only to this computer."
    )
