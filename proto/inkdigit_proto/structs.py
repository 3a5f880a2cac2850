"""Converts between messages and the structs that have the same fields."""

from enum import Enum
from typing import Any, TypeVar

import msgspec
from google.protobuf.message import Message

T = TypeVar("T")

# A newer server may know more causes.
_UNKNOWN = {"Cause": "unreadable"}


def to_fields(value: Any) -> Any:
    """Return a struct as the keyword arguments of its message."""
    if isinstance(value, msgspec.Struct):
        return {name: to_fields(getattr(value, name)) for name in value.__struct_fields__}
    if isinstance(value, tuple):
        return [to_fields(each) for each in value]
    if isinstance(value, Enum):
        return f"{type(value).__name__.upper()}_{value.name}"
    return value


def to_struct(message: Message, kind: type[T]) -> T:
    """Raises ValueError if the struct refuses the values."""
    return msgspec.convert(_plain(message), kind)


def _plain(message: Any) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        if field.has_presence and not message.HasField(field.name):
            plain[field.name] = None
            continue
        value = getattr(message, field.name)
        plain[field.name] = (
            [_value(field, each) for each in value] if field.is_repeated else _value(field, value)
        )
    return plain


def _value(field: Any, value: Any) -> Any:
    if field.message_type:
        return _plain(value)
    if enum := field.enum_type:
        member = enum.values_by_number.get(value)
        return member.name.partition("_")[2].lower() if member else _UNKNOWN.get(enum.name)
    return value
