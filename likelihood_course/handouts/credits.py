"""What the title page and the index say about the course."""

TITLE = "Maximum likelihood for ecologists"
SUBTITLE = "Lessons, exercises and worked examples in Python"
INTRODUCTION = "This course follows two lectures, in its own words and code:"
LECTURES = [
    {
        "author": "Gavin Fay",
        "title": "Bio Stats II, Lecture 5: Likelihood",
        "details": "2023",
    },
    {
        "author": "Toshihide Kitakado",
        "title": "ML estimation: a fictitious paper",
        "details": "FPA2020 Lecture 6, 2020",
    },
]
