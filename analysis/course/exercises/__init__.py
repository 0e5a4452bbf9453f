"""Self-checking exercises. Each ``lessonNN.py`` holds that lesson's ``EXERCISES``, by number."""

import pkgutil
from importlib import import_module

from analysis.course.exercises.checking import Exercise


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


def all_exercises() -> dict[str, Exercise]:
    """Collect the exercises of every lesson, by number."""
    return {
        number: exercise
        for module in pkgutil.iter_modules(__path__)
        if module.name.startswith("lesson")
        for number, exercise in import_module(f"{__name__}.{module.name}").EXERCISES.items()
    }
