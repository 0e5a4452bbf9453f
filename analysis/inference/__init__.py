"""Maximum likelihood for any model, in the order in which a fit uses it.

Declaring
    `domains`, `modelling`
From data to an objective
    `observations`, `calling`, `likelihood`
The one optimiser
    `starts`, `newton`, `search`, `walking`, `diagnosis`
Asking questions of a fit
    `fitting`, `profiles`, `derived`, `significance`, `comparison`
Repeating the survey
    `simulation`, `bootstrapping`, `goodness`, `studies`
"""
