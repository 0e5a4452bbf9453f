"""Reports on a user's own data.

`building` reads a file, reduces it to a tally (`source`) and runs a template (`notebook`). There
the models are fitted (`evidence`), and `sections` shows the figures, the tables and the sentences
of the `answer`, the `cautions` and the `details`. Where no model fits, `describing` stands in.
"""
