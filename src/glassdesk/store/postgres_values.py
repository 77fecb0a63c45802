"""Makes PostgreSQL keep and order values as SQLite does."""

from typing import Any

import psycopg
from psycopg.adapt import AdaptersMap, Buffer, Dumper
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Column, String
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler


class ByteOrderedText(PGDDLCompiler):
    """A locale's order skips spaces and signs, which breaks range look-ups and varies by server."""

    def get_column_specification(self, column: Column[Any], **kwargs: Any) -> str:
        written: str = super().get_column_specification(column, **kwargs)  # type: ignore[no-untyped-call]
        is_text = isinstance(getattr(column.type, "impl", column.type), String)
        return f'{written} COLLATE "C"' if is_text else written


class _TextWithoutNul(StrDumperUnknown):
    """PostgreSQL cannot hold that character, and one in a title must not fail a run."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))


class _NanAsNull(Dumper):
    """A stored NaN would pass for a value, and for the greatest of all."""

    oid = psycopg.adapters.types["float8"].oid

    def dump(self, obj: float) -> Buffer | None:
        return float.__repr__(obj).encode() if obj == obj else None


ADAPTERS = AdaptersMap(psycopg.adapters)
ADAPTERS.register_dumper(str, _TextWithoutNul)
ADAPTERS.register_dumper(float, _NanAsNull)
ADAPTERS.register_dumper("numpy.float64", _NanAsNull)
