"""Repeating the survey: `replicates` serves `bootstrapping`, `goodness` and `studies`."""
