"""Reads a PostgreSQL URL. No message repeats it, since it may hold a password."""

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from glassdesk.core.errors import SettingsError
from glassdesk.core.secrets import register_url_password
from glassdesk.core.text import one_line

URL_SETTING = "GLASSDESK_DATABASE_URL"
MAX_URL_LENGTH = 2000


def read_url(text: str, given_as: str = URL_SETTING) -> URL:
    register_url_password(text)
    try:
        url = make_url(text) if len(text) <= MAX_URL_LENGTH else None
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        fault = "is not a PostgreSQL URL"
    elif text.count("@") > 1:  # the rest of the password would be taken for the host, and shown
        fault = "has more than one @; write one in a name or a password as %40"
    elif not url.database:
        fault = "names no database"
    elif url.port is not None and not 0 < url.port < 2**16:
        fault = "has a port that is not from 1 to 65535"
    else:
        return url.set(drivername="postgresql")
    raise SettingsError(
        f"{given_as} {fault}. Write it as postgresql://USER:PASSWORD@HOST:5432/DATABASE.",
        {"setting": given_as},
    )


def shown(url: URL) -> str:
    """Without the password, and without the options, which may hold one too."""
    bare = URL.create(url.drivername, url.username, None, url.host, url.port, url.database)
    return one_line(bare.render_as_string(), 200)
