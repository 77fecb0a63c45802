"""Which database the store is in, from the settings."""

from glassdesk.settings import Settings
from glassdesk.store.database import Store

STORE_FILE = "glassdesk.db"


def open_store(settings: Settings) -> Store:
    return Store(settings.home / STORE_FILE, settings.database_url)
