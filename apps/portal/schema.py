"""The endpoints' OpenAPI description, built from the same column lists as the checks."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse

from apps.intake.cell_rules import FIRST_YEAR
from apps.portal.firms import LONGEST_VERSION_STEP
from apps.portal.parsing import MOST_FILINGS
from apps.scoring import exports
from apps.scoring.models import Screening
from veritas_ml.accounts import LABELS, SEGMENTS


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = "apps.portal.views.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `veritas apikey add`."}


def _optional(kind: str, description: str = "", **more: Any) -> dict[str, Any]:
    return {"type": [kind, "null"], **more} | ({"description": description} if description else {})


def _score(field: str) -> dict[str, Any]:
    if field in exports.CHANCES:
        return _optional("number", minimum=0, maximum=1)
    kinds = {"model_set": "integer", "flagged": "boolean", "unfamiliar": "boolean"}
    return _optional("number" if field in exports.ESTIMATES else kinds.get(field, "string"))


_AMOUNT = {"type": ["number", "string", "null"], "pattern": r"^-?[0-9]{1,15}(\.[0-9]+)?$"}
_FILING = {
    "type": "object",
    "description": "It needs at least one account or indicator. An absent account is unknown.",
    "required": ["tin", "fiscal_year"],
    "properties": {
        "tin": {"type": "string", "minLength": 1, "maxLength": 40},
        "fiscal_year": {
            "type": "integer",
            "minimum": FIRST_YEAR,
            "description": "Up to next year.",
        },
        "segment": _optional(
            "string",
            "Required for a new taxpayer, and ignored for a known one.",
            enum=[*SEGMENTS, None],
        ),
        "name": _optional("string", maxLength=300),
        "activity_code": _optional("string", maxLength=60),
        "sector": _optional("string", "Else derived from the activity code.", maxLength=60),
        "office": _optional("string", "Ignored for a known taxpayer.", maxLength=100),
        "filed_on": _optional("string", format="date"),
        "version": _optional(
            "integer",
            f"At most {LONGEST_VERSION_STEP} ahead of the version on file.",
            minimum=0,
            maximum=999_999,
        ),
        **{name: _AMOUNT | {"description": label} for name, label in LABELS.items()},
    },
    "patternProperties": {r"^x_\w+$": _AMOUNT},
    "additionalProperties": False,
}
_ANSWERED = {
    "receipt": {"type": "string"},
    "action": {"type": "string", "enum": Screening.Action.values},
    "tin": {"type": "string"},
    "fiscal_year": {"type": "integer"},
    "superseded": {"type": "boolean", "description": "A later version of this year is on file."},
    **{name: _score(field) for name, field in exports.SCORE_COLUMNS.items()},
    "reasons": {"type": "array", "items": {"type": "string"}},
}
_ANSWER = {
    "type": "object",
    "description": "Only a key made with `--scores` gets more than `receipt` and `action`.",
    "required": ["receipt", "action"],
    "properties": _ANSWERED,
}
_DETAIL = {"type": "object", "properties": {"detail": {"type": "string"}}}
_ERRORS = _DETAIL | {"additionalProperties": {"type": "array", "items": {"type": "string"}}}
_ITEM = {
    "type": "object",
    "required": ["status"],
    "properties": {"status": {"enum": [200, 201, 202, 400, 409]}, "errors": _ERRORS, **_ANSWERED},
}
_REFUSALS = {
    400: OpenApiResponse(_ERRORS, "Invalid, by field. An unknown field is invalid."),
    401: OpenApiResponse(_DETAIL, "No valid key."),
    413: OpenApiResponse(_DETAIL, "Too large."),
    415: OpenApiResponse(_DETAIL, "The body is not application/json."),
    429: OpenApiResponse(_DETAIL, "Too fast. Wait for Retry-After seconds."),
    503: OpenApiResponse(_DETAIL, "The database is not available. Send it again."),
}
_EXAMPLE = {
    "tin": "00123456",
    "fiscal_year": 2024,
    "segment": "SME",
    "activity_code": "4711",
    "turnover": "840000.00",
    "total_assets": 410000,
    "net_profit": 3200.5,
}
_SHARED: dict[str, Any] = {
    "tags": ["Filing"],
    "parameters": [OpenApiParameter("reasons", bool, description="Adds `reasons` to each score.")],
}
SINGLE: dict[str, Any] = _SHARED | {
    "operation_id": "file_declaration",
    "summary": "Store and score one declaration",
    "request": {"application/json": _FILING},
    "examples": [OpenApiExample("A retailer", _EXAMPLE, request_only=True)],
    "responses": {
        200: OpenApiResponse(_ANSWER, "The same declaration again: the same receipt."),
        201: OpenApiResponse(_ANSWER, "Stored and scored."),
        202: OpenApiResponse(
            _ANSWER, "Stored, but no active model covers it. Its scores are null."
        ),
        409: OpenApiResponse(_ERRORS, "That version is already stored with other figures."),
        **_REFUSALS,
    },
}
BATCH: dict[str, Any] = _SHARED | {
    "operation_id": "file_declarations",
    "summary": "Store and score several declarations",
    "request": {"application/json": {"type": "array", "items": _FILING, "maxItems": MOST_FILINGS}},
    "examples": [OpenApiExample("One retailer", [_EXAMPLE], request_only=True)],
    "responses": {
        200: OpenApiResponse(
            {"type": "array", "items": _ITEM},
            "An answer for each, in order, with the `status` that it would have got alone.",
        ),
        **_REFUSALS,
    },
}
