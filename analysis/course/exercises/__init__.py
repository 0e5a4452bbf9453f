"""Self-checking exercises.

Beside each lesson ``NN_name.ipynb`` lies ``NN_name_answers.py``, whose ``EXERCISES`` are that
lesson's, by number. The kinds of exercise are in `checking`.
"""

from functools import cache
from pathlib import Path
from typing import Any

from analysis.course.exercises.checking import Exercise
from analysis.resources import NOTEBOOKS


def check(number: str, answer: object) -> None:
    """Say whether an answer is right, or which slip it looks like, without giving it away.

    Parameters
    ----------
    number : str
        The exercise, such as ``"1.2"``.
    answer : object
        A number, several numbers, a function or a letter, as the question asks.
        ``...`` and ``None`` mean that the exercise has not been attempted.
    """
    exercises = all_exercises()
    if str(number) not in exercises:
        raise ValueError(f"There is no exercise {number!r}. Choose from {', '.join(exercises)}.")
    print(exercises[str(number)].feedback(answer))


def all_exercises(folder: Path = NOTEBOOKS) -> dict[str, Exercise]:
    """Collect the exercises of every lesson in a folder, by number."""
    exercises: dict[str, Exercise] = {}
    for path in sorted(folder.glob("[0-9][0-9]_*_answers.py")):
        declared = _declared(path, path.read_bytes())
        if taken := sorted(exercises.keys() & declared.keys()):
            raise ValueError(f"{path} reuses another lesson's exercise {', '.join(taken)}.")
        exercises |= declared
    return exercises


@cache
def _declared(path: Path, source: bytes) -> dict[str, Exercise]:
    """Run a file of answers once for each version of it, so that an edit needs no new kernel."""
    names: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
    exec(compile(source, path, "exec"), names)
    if "EXERCISES" not in names:
        raise ValueError(f"{path} does not define EXERCISES.")
    return names["EXERCISES"]
