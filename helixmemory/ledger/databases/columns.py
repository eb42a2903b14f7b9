"""Column types that behave alike in SQLite and PostgreSQL."""

import re

from sqlalchemy import BigInteger, Dialect, Integer, Text, TypeDecorator

_ESCAPED = re.compile("\x01([\x01\x02])")


class _EscapedText(TypeDecorator[str]):
    """PostgreSQL's text cannot hold NUL. The escapes keep the order of the bytes."""

    impl = Text(collation="C")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\x01", "\x01\x02").replace("\x00", "\x01\x01")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or "\x01" not in value:
            return value
        return _ESCAPED.sub(lambda match: chr(ord(match[1]) - 1), value)


AnyText = Text().with_variant(_EscapedText(), "postgresql")
Serial = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only INTEGER keys
