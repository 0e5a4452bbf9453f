"""What a report's notebook calls.

Given a tally and its `source`, the models are fitted (`evidence`), and `sections` shows the
figures, the tables and the sentences of the `answer`, the `cautions` and the `details`. Where no
model fits, `describing` stands in.
"""
