"""A mapping: how an administration's own extract becomes our columns."""

import codecs
import tomllib
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

import tomli_w

from apps.core.errors import Refusal
from apps.intake import fields as ours

DECIMALS = (".", ",")
DATE_ORDERS = ("day-first", "month-first")


def _text(value: Any, place: str) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, list | dict):
        raise Refusal(f"In the mapping, {place} must be a single value.")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _texts(value: Any, place: str) -> list[str]:
    if value == []:
        raise Refusal(f"In the mapping, {place} is an empty list.")
    return [_text(member, place) for member in (value if isinstance(value, list) else [value])]


def _table(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Refusal(f"In the mapping, {place} must be a table, written [{place}].")
    return value


def _unknown(name: str, what: str, known: Any) -> Refusal:
    hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, known, n=1))
    return Refusal(f"In the mapping, {name!r} is not {what}.{hint}")


def _our_name(kind: str, name: str) -> str:
    if not (found := ours.our_name(kind, name)):
        if name in {setting.name for setting in fields(Mapping)}:
            raise Refusal(f"In the mapping, move {name} above the first [table].")
        raise _unknown(name, f"one of our columns for {kind}", ours.COLUMNS[kind])
    return found


def _choice(document: dict[str, Any], key: str, allowed: tuple[str, ...]) -> str | None:
    if (value := document.get(key)) is not None and value not in allowed:
        raise Refusal(f"In the mapping, {key} must be {' or '.join(map(repr, allowed))}.")
    return value


def _digits(document: dict[str, Any], key: str) -> int | None:
    value = document.get(key)
    if value is not None and not (type(value) is int and 0 <= value <= 40):
        raise Refusal(f"In the mapping, {key} must be a whole number from 0 to 40.")
    return value


def check_encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise Refusal(
            f"{name!r} is not an encoding. Windows code pages look like cp1256."
        ) from None


@dataclass(frozen=True)
class Mapping:
    encoding: str | None = None
    sheets: list[str] = field(default_factory=list)
    decimal: str | None = None
    dates: str | None = None
    tin_digits: int | None = None
    activity_digits: int | None = None
    scale: Decimal = Decimal(1)
    indicators: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    only: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, kind: str) -> "Mapping":
        try:
            document = tomllib.loads(text.removeprefix("\ufeff"), parse_float=Decimal)
        except tomllib.TOMLDecodeError as error:
            raise Refusal(f"The mapping is not valid TOML: {error}.") from None
        known = [setting.name for setting in fields(cls)]
        for key in document.keys() - known:
            raise _unknown(key, "a setting", known)
        scale = document.get("scale", 1)
        if (
            type(scale) not in (int, Decimal)
            or not Decimal(scale).is_finite()
            or not 1e-6 <= scale <= 1e12
        ):
            raise Refusal("In the mapping, scale must be a positive number, such as 1000.")

        def section(name: str) -> dict[str, Any]:
            return _table(document.get(name, {}), name)

        def listed(name: str) -> list[str]:
            return _texts(document[name], name) if document.get(name) else []

        columns = {
            _our_name(kind, name): _texts(theirs, name)
            for name, theirs in section("columns").items()
        }
        if listed("indicators") and kind != "declarations":
            raise Refusal("In the mapping, indicators are for declarations only.")
        return cls(
            encoding=check_encoding(str(document["encoding"])) if "encoding" in document else None,
            sheets=listed("sheets"),
            decimal=_choice(document, "decimal", DECIMALS),
            dates=_choice(document, "dates", DATE_ORDERS),
            tin_digits=_digits(document, "tin_digits"),
            activity_digits=_digits(document, "activity_digits"),
            scale=Decimal(scale),
            indicators=listed("indicators"),
            ignore=listed("ignore"),
            columns=columns,
            constants={
                _our_name(kind, name): _text(value, name)
                for name, value in section("constants").items()
            },
            values={
                _our_name(kind, name): {
                    theirs: _text(value, theirs)
                    for theirs, value in _table(table, f"values.{name}").items()
                }
                for name, table in section("values").items()
            },
            only={header: _texts(wanted, header) for header, wanted in section("only").items()},
        )

    def as_text(self) -> str:
        def short(lists: dict[str, list[str]]) -> dict[str, Any]:
            return {name: own[0] if len(own) == 1 else own for name, own in lists.items()}

        document = asdict(self) | {"columns": short(self.columns), "only": short(self.only)}
        document["scale"] = int(self.scale) if self.scale == int(self.scale) else self.scale
        defaults = asdict(Mapping())
        return tomli_w.dumps(
            {name: value for name, value in document.items() if value != defaults[name]}
        )

    @property
    def sources(self) -> dict[str, list[str]]:
        """Each of our columns that the mapping names, with the headers that feed it."""
        return {ours.indicator_name(header): [header] for header in self.indicators} | self.columns

    @property
    def headers(self) -> list[str]:
        return [*(header for theirs in self.sources.values() for header in theirs), *self.only]
