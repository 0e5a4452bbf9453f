"""Copying and saving users' functions, which plain pickle can only look up by name."""

import io
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from typing import Any

import cloudpickle
import numpy as np
import scipy.special


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        # These do not know their module, and pickle would look for them in the user's script.
        if isinstance(obj, np.ufunc) and getattr(scipy.special, name := obj.__name__, None) is obj:
            return pkgutil.resolve_name, (f"scipy.special:{name}",)
        return super().reducer_override(obj)


def _dumps(value: Any) -> bytes:
    _Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def _rebuilt(kind: type, state: bytes) -> Any:
    return kind(*cloudpickle.loads(state))


def pickled_by_value(holder: Any) -> tuple[Any, ...]:
    """Pickle a dataclass that holds a lambda, or a function whose name a decorator took over."""
    return _rebuilt, (type(holder), _dumps([getattr(holder, x.name) for x in fields(holder)]))


def snapshot(function: Callable[..., Any]) -> Callable[..., Any]:
    """Copy a function with the variables that it uses, which a loop may be about to change."""
    with suppress(Exception):  # it uses something that cannot be copied
        return cloudpickle.loads(_dumps(function))
    return function
