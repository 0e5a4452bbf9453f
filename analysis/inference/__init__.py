"""Maximum likelihood for any model. Read it in the order in which a fit uses it.

1. `domains` and `modelling` declare a model.
2. `preparing` checks the data and sets up the `objective`.
3. The `optimiser` finds the maximum, and `notes` puts anything unusual into words.
4. `fitting` holds the result. `intervals`, `profiles`, `derived`,
   `significance` and `comparison` question it.
5. `simulation` repeats the survey.
"""
