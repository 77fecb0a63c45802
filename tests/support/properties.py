"""The smallest write that a store takes."""

from glassdesk.store.database import upsert
from glassdesk.store.schema import properties


def set_property(store, name, value):
    with store.write() as connection:
        upsert(connection, properties, [{"name": name, "value": value}])
