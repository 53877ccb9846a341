"""Plotly figures as plain data. `static/charts.js` draws them."""

from collections.abc import Sequence
from html import escape
from typing import Any

Figure = dict[str, Any]
GREY = "#7a8599"


def text(label: object) -> str:
    """Plotly reads some HTML in labels, so users' text is escaped."""
    return escape(str(label), quote=False)


def line(
    name: object, x: Sequence[Any], y: Sequence[Any], *, baseline: bool = False, **more: Any
) -> dict[str, Any]:
    style = {"dash": "dot", "color": GREY} if baseline else {}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": text(name),
        "x": list(x),
        "y": list(y),
        "line": style,
    } | more


def bars(name: object, labels: Sequence[Any], values: Sequence[Any], **more: Any) -> dict[str, Any]:
    return {
        "type": "bar",
        "name": text(name),
        "x": [text(label) for label in labels],
        "y": list(values),
        "marker": {"opacity": 0.75},
    } | more


def whiskers(
    values: Sequence[float], lows: Sequence[float], highs: Sequence[float]
) -> dict[str, Any]:
    above = [high - value for value, high in zip(values, highs, strict=True)]
    below = [value - low for value, low in zip(values, lows, strict=True)]
    return {
        "error_y": {
            "type": "data",
            "array": above,
            "arrayminus": below,
            "thickness": 1.5,
            "color": "#000",
        }
    }


def axis(title: object = "", *, percent: bool = False, **more: Any) -> dict[str, Any]:
    return (
        {"title": {"text": text(title)}, "automargin": True}
        | ({"tickformat": ".0%"} if percent else {})
        | more
    )


def figure(
    traces: Sequence[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **layout: Any
) -> Figure:
    return {"data": list(traces), "layout": {"xaxis": x, "yaxis": y, **layout}}
