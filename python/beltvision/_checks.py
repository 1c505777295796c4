"""Turns bad arguments into errors that name them."""

import enum
import operator
from collections.abc import Sequence
from typing import Any, TypeVar

EnumT = TypeVar("EnumT", bound=enum.Enum)
_LIMIT = 1 << 24


def choice(kind: type[EnumT], value: str, name: str) -> EnumT:
    try:
        return kind[value]
    except KeyError:
        raise ValueError(f"There is no {name} {value!r}. Choose one of: {', '.join(kind.__members__)}.") from None


def whole(value: int, name: str, least: int = 1, most: int = _LIMIT) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}. Give a whole number.") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}. Give a number from {least} to {most}.")
    return number


def between(value: float, name: str, least: float, most: float) -> float:
    if not least <= float(value) <= most:
        raise ValueError(f"{name} is {value}. Give a number from {least:g} to {most:g}.")
    return float(value)


def pair(values: Sequence[int], name: str, least: int = 1) -> tuple[int, int]:
    if not hasattr(values, "__len__") or len(values) != 2:
        raise ValueError(f"{name} is {values!r}. Give two whole numbers.")
    return whole(values[0], name, least), whole(values[1], name, least)


def shape(holds: bool, array: Any, name: str, wanted: str) -> None:
    if not holds:
        raise ValueError(f"{name} has the shape {list(array.shape)}. Give {wanted}.")
