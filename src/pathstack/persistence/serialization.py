"""Field types, which convert between records and JSON values with arrays as leaves.

The modules in `records` use them to state the file format, independently of attribute names.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pathstack.models.base import check_consistent


class FieldType(Protocol):
    def serialize_value(self, value: Any) -> Any: ...

    def deserialize_value(self, value: Any) -> Any: ...


@dataclass(frozen=True)
class _Primitive:
    python_type: type

    def serialize_value(self, value: Any) -> Any:
        return value.item() if isinstance(value, np.generic) else value

    def deserialize_value(self, value: Any) -> Any:
        check_consistent(type(value) is self.python_type, "field types")
        return value


class _Number:
    def serialize_value(self, value: float) -> float | str:
        return float(value) if math.isfinite(value) else str(float(value))

    def deserialize_value(self, value: Any) -> float:
        check_consistent(type(value) in (int, float) or value in ("nan", "inf", "-inf"), "numbers")
        return float(value)


class _Labels:
    """A one-dimensional array of strings, booleans or numbers, all of one type."""

    def serialize_value(self, value: np.ndarray) -> list[Any]:
        return list(value.tolist())

    def deserialize_value(self, value: Any) -> np.ndarray:
        types = set(map(type, value))
        check_consistent(len(types) == 1 and types <= {str, bool, int, float}, "labels")
        return np.array(value, dtype=object if types == {str} else None)


STRING, INTEGER, BOOLEAN, ARRAY = map(_Primitive, (str, int, bool, np.ndarray))
NUMBER, LABELS = _Number(), _Labels()


@dataclass(frozen=True)
class Nullable:
    item_type: FieldType

    def serialize_value(self, value: Any) -> Any:
        return None if value is None else self.item_type.serialize_value(value)

    def deserialize_value(self, value: Any) -> Any:
        return None if value is None else self.item_type.deserialize_value(value)


@dataclass(frozen=True)
class ListOf:
    item_type: FieldType

    def serialize_value(self, value: tuple[Any, ...]) -> list[Any]:
        return [self.item_type.serialize_value(item) for item in value]

    def deserialize_value(self, value: Any) -> tuple[Any, ...]:
        check_consistent(isinstance(value, list), "lists")
        return tuple(map(self.item_type.deserialize_value, value))


@dataclass(frozen=True)
class MappingOf:
    item_type: FieldType

    def serialize_value(self, value: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self.item_type.serialize_value(item) for key, item in value.items()}

    def deserialize_value(self, value: Any) -> dict[str, Any]:
        return {key: self.item_type.deserialize_value(item) for key, item in value.items()}


@dataclass(frozen=True)
class Field:
    """`key` is the name in the file, and `attribute` the name in Python if that differs.

    If an optional field is absent from a file, the attribute takes its default.
    """

    key: str
    field_type: FieldType
    attribute: str = ""
    is_optional: bool = False

    @property
    def attribute_name(self) -> str:
        return self.attribute or self.key


class Record:
    def __init__(self, record_type: type, *fields: Field) -> None:
        self.record_type, self.fields = record_type, fields

    def serialize_value(self, value: Any) -> dict[str, Any]:
        return {
            field.key: field.field_type.serialize_value(getattr(value, field.attribute_name))
            for field in self.fields
        }

    def deserialize_value(self, value: Any) -> Any:
        fields = [field for field in self.fields if field.key in value or not field.is_optional]
        check_consistent(value.keys() == {field.key for field in fields}, "fields")
        return self.record_type(
            **{
                field.attribute_name: field.field_type.deserialize_value(value[field.key])
                for field in fields
            }
        )


@dataclass(frozen=True)
class Tagged:
    """One of several records, identified by the key "type". The records may be recursive."""

    get_records: Callable[[], Mapping[str, Record]]

    def serialize_value(self, value: Any) -> dict[str, Any]:
        tags = {record.record_type: tag for tag, record in self.get_records().items()}
        tag = tags[type(value)]
        return {"type": tag} | self.get_records()[tag].serialize_value(value)

    def deserialize_value(self, value: Any) -> Any:
        fields = dict(value)
        return self.get_records()[fields.pop("type")].deserialize_value(fields)
