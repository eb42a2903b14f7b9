"""The JSON Schema of each reply. Unless its server holds it to one, a small model sends back its
input, or never ends a list. Replies are still checked, since a server may ignore the schema.
"""

from collections.abc import Sequence

from helixmemory.inference.chat_wire import Schema

_TEXT = {"type": "string"}
_MOST_SOURCES = 8


def sentences(name: str, *, exhibits: int, most: int) -> Schema:
    sources = _list(_number(exhibits), least=1, most=min(exhibits, _MOST_SOURCES))
    return _record(**{name: _list(_record(text=_TEXT, sources=sources), most=most)})


def verdicts(choices: Sequence[str], *, pairs: int) -> Schema:
    verdict = _record(n=_number(pairs), verdict=_TEXT | {"enum": list(choices)}, outdated=_TEXT)
    return _record(verdicts=_list(verdict, least=pairs, most=pairs))


def topics(*, notes: int, most: int) -> Schema:
    note = _record(n=_number(notes), topics=_list(_TEXT, most=most))
    return _record(notes=_list(note, least=notes, most=notes))


def _record(**fields: Schema) -> Schema:
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields} | closed


def _list(items: Schema, *, least: int = 0, most: int) -> Schema:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def _number(count: int) -> Schema:
    return {"type": "integer", "minimum": 1, "maximum": count}
