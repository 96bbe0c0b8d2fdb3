"""Keyword arguments as the JSON that the Rust types read."""

import json
import os
from typing import Any

import numpy as np

from . import _native


def settings(preset: str = "default", **changes: Any) -> dict[str, Any]:
    """Every setting, in its group: those of `preset` ("default" or "paper") with `changes`.

    Wherever settings are taken, one goes by its own name (`min_hz=80`) or in a dictionary for its group
    (`salience={"min_hz": 80}`). The result of this function can be passed with `**`.
    """
    return json.loads(_native.settings(preset, encode(changes)))


def encode(changes: dict[str, Any]) -> str:
    if not changes:
        return "{}"
    if "sample_rate" in changes:
        raise TypeError('a sample_rate goes with its samples; that of the analysis is salience={"sample_rate": ...}')
    if isinstance(changes.get("model"), str | os.PathLike):
        changes = {**changes, "model": os.path.abspath(changes["model"])}
    try:
        return json.dumps(changes, allow_nan=False, default=_plain)
    except ValueError:
        raise ValueError(f"settings must be finite, but are {changes}") from None


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a setting cannot be a {type(value).__name__}")
