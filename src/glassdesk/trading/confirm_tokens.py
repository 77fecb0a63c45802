"""The token that an approval from outside the operator's terminal must carry."""

import hashlib
import hmac
import secrets

from sqlalchemy import select

from glassdesk.core.errors import GlassdeskError
from glassdesk.store.database import insert_new
from glassdesk.store.schema import properties
from glassdesk.trading.orders import Order
from glassdesk.trading.records import Records

_TOKEN_SECRET = "approval_secret"


def confirm_token(records: Records, order: Order) -> str:
    """Derived and never stored, so that no listing or log can show it."""
    fresh = {"name": _TOKEN_SECRET, "value": secrets.token_hex(32)}
    insert_new(records.connection, properties, [fresh])
    query = select(properties.c.value).where(properties.c.name == _TOKEN_SECRET)
    secret = records.connection.execute(query).scalar_one()
    return hmac.new(secret.encode(), order.order_id.encode(), hashlib.sha256).hexdigest()[:32]


def check_token(records: Records, order: Order, token: str) -> None:
    expected = confirm_token(records, order).encode()
    if not hmac.compare_digest(token.encode("utf-8", "replace"), expected):
        raise GlassdeskError("That is not this order's confirm_token.", code="invalid_token")
