"""The checks of lessons 1 to 4 name the usual slips. The stored solutions show them accepting."""

from math import exp, log, sqrt

import pytest

from analysis.course.exercises import all_exercises
from analysis.course.exercises.checking import Number

EXERCISES = {number: each for number, each in all_exercises().items() if number[0] in "1234"}
LOGLIK = -4 * 2.5 + 13 * log(2.5) - log(2 * 5040 * 24)
DROP = 45 * log(45 / 33) - 12


@pytest.mark.parametrize(
    ("number", "answer", "words"),
    [
        ("1.1", 1 - exp(-1.8) * (1 + 1.8 + 1.8**2 / 2 + 1.8**3 / 6), "includes three"),
        ("1.2", -LOGLIK, "sign"),
        ("1.2", -10 + 13 * log(2.5), "ln y!"),
        ("1.2", exp(LOGLIK), "Take its logarithm"),
        ("1.3", (8 + 2.5 + 2.25) / 3, "short watch"),
        ("1.4", "A", "probability of the data"),
        ("1.5a", lambda lam: 9 * lam - 31 * log(1 - exp(-lam)), "sign"),
        ("1.5a", lambda lam: 31 * log(lam) - 40 * lam, "more than one fish"),
        ("1.5b", 31 / 40, "share of hours"),
        ("1.5b", 11.99999, "negative log-likelihood"),
        ("1.H", 9 / 168, "first photograph"),
        ("1.H", 9 / 53, "empty cameras"),
        ("2.1", 1.25, "variance"),
        ("2.1", 1 / sqrt(45), "log scale"),
        ("2.2", DROP, "factor of 2"),
        ("2.2", -2 * DROP, "sign"),
        ("2.3", (7 - 1.645 * sqrt(7), 7 + 1.645 * sqrt(7)), "Wald"),
        ("2.3", (0.972, 6.814), "three fish"),
        ("2.4", "B", "probability about data"),
        ("2.5", 0.144, "log scale"),
        ("2.H", (0.806, 1.027), "Wald"),
        ("2.H", (0.806, 1), "Trimming"),
        ("3.1", (5080 + 54 * 217, 54), "sign"),
        ("3.2", 285, "applies to the variance"),
        ("3.2", 108_300, "square root"),
        ("3.3", 0.0157, "degrees of freedom"),
        ("3.3", 0.122, "slope alone"),
        ("3.3", 9.4e-162, "190 mm"),
        ("3.4", "C", "one parameter"),
        ("3.H", (3.68, 7.40), "least squares"),
        ("4.1", 18, "square the standard error"),
        ("4.2", (15, 60 / sqrt(1 / 3)), "cannot be transformed"),
        ("4.3", 0.05, "false alarm"),
        ("4.3", 0.359, "swapped"),
        ("4.4", "D", "curved"),
        ("4.Ha", 0.974, "its own estimate"),
        ("4.Ha", 0.932, "profile interval"),
        ("4.Hb", 0.809, "Wald interval"),
    ],
)
def test_a_slip_worked_by_hand_is_named(number, answer, words):
    feedback = EXERCISES[number].feedback(answer)
    assert feedback.startswith("Not yet.")
    assert words in feedback


@pytest.mark.parametrize("number", [n for n, each in EXERCISES.items() if isinstance(each, Number)])
def test_no_slip_is_mistaken_for_another_or_for_the_answer(number):
    exercise = EXERCISES[number]
    for message, slip in exercise.slips.items():
        assert exercise.feedback(slip()) == f"Not yet. {message}"


@pytest.mark.parametrize("number", ["4.3", "4.Ha", "4.Hb"])
def test_a_simulated_slip_cannot_stray_into_the_margin(number):
    exercise = EXERCISES[number]
    for slip in exercise.slips.values():
        assert abs(slip() - exercise.solution()) > 2 * exercise.margin
