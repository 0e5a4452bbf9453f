"""Fit NIST's certified nonlinear regressions as normal likelihoods, from both stated starts.

Download the Statistical Reference Datasets' ``.dat`` files to a folder, and run
``uv run python benchmarks/nist.py FOLDER``.
"""

import inspect
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from numpy import arctan, cos, exp, pi, sin

from analysis import FitError, fit, model, positive, real


def wave(x, period, a, b):
    """Return one cycle of the ENSO model."""
    return a * cos(2 * pi * x / period) + b * sin(2 * pi * x / period)


def bump(x, height, centre, width):
    """Return one peak of the Gauss models."""
    return height * exp(-(((x - centre) / width) ** 2))


# Each key is a pattern for file names; b[0] is NIST's b1.
CURVES = {
    "Bennett5": lambda x, b: b[0] * (b[1] + x) ** (-1 / b[2]),
    "BoxBOD|Misra1a": lambda x, b: b[0] * (1 - exp(-b[1] * x)),
    "Chwirut.": lambda x, b: exp(-b[0] * x) / (b[1] + b[2] * x),
    "DanWood": lambda x, b: b[0] * x ** b[1],
    "ENSO": lambda x, b: b[0] + wave(x, 12, *b[1:3]) + wave(x, *b[3:6]) + wave(x, *b[6:]),
    "Eckerle4": lambda x, b: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss.": lambda x, b: b[0] * exp(-b[1] * x) + bump(x, *b[2:5]) + bump(x, *b[5:]),
    "Hahn1|Thurber": lambda x, b: (
        (b[0] + b[1] * x + b[2] * x**2 + b[3] * x**3) / (1 + b[4] * x + b[5] * x**2 + b[6] * x**3)
    ),
    "Kirby2": lambda x, b: (b[0] + b[1] * x + b[2] * x**2) / (1 + b[3] * x + b[4] * x**2),
    "Lanczos.": lambda x, b: sum(b[i] * exp(-b[i + 1] * x) for i in (0, 2, 4)),
    "MGH09": lambda x, b: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda x, b: b[0] * exp(b[1] / (x + b[2])),
    "MGH17": lambda x, b: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
    "Misra1b": lambda x, b: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
    "Misra1c": lambda x, b: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Misra1d": lambda x, b: b[0] * b[1] * x / (1 + b[1] * x),
    "Nelson": lambda x, z, b: b[0] - b[1] * x * exp(-b[2] * z),  # of log y
    "Rat42": lambda x, b: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Rat43": lambda x, b: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Roszman1": lambda x, b: b[0] - b[1] * x - arctan(b[2] / (x - b[3])) / pi,
}


def as_model(curve, columns, names):
    """Declare a curve with normal errors, as a user would."""

    def normal(y, sigma, **rest):
        mean = curve(*(rest[key] for key in columns[1:]), [rest[key] for key in names])
        return -np.log(sigma * np.sqrt(2 * pi)) - 0.5 * ((y - mean) / sigma) ** 2

    kind = inspect.Parameter.KEYWORD_ONLY
    keys = [*columns, *names, "sigma"]
    normal.__signature__ = inspect.Signature([inspect.Parameter(key, kind) for key in keys])
    return model(**dict.fromkeys(names, real()), sigma=positive())(normal)


def verdicts(path, curve):
    """Yield how the fit from each start compares with the certified estimates."""
    lines = path.read_text(encoding="ascii").splitlines()
    table = dict(re.findall(r"^ *(b\d+) *= (.*)$", "\n".join(lines[38:58]), flags=re.MULTILINE))
    *starts, certified, _ = np.array([row.split() for row in table.values()], dtype=float).T
    data = dict(zip("yxz", np.loadtxt(lines[60:]).T, strict=False))
    if path.stem == "Nelson":
        data["y"] = np.log(data["y"])
    candidate = as_model(curve, list(data), list(table))
    for start in starts:
        try:
            result = fit(candidate, data, start=dict(zip(table, start, strict=True)))
        except FitError:
            yield "refused"
        else:
            found = [result.estimate[name] for name in table]
            right = np.allclose(found, certified, rtol=1e-4, atol=0)
            yield "right" if right else f"wrong with status {result.status}"


if __name__ == "__main__":
    tally = Counter()
    for path in sorted(Path(sys.argv[1]).glob("*.dat")):
        for pattern, curve in CURVES.items():
            if re.fullmatch(pattern, path.stem):
                print(path.stem, *(found := list(verdicts(path, curve))), sep=", ")
                tally.update(found)
    print(dict(tally))
