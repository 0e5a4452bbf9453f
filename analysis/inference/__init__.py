"""Maximum likelihood for any model, in the order in which a fit uses it.

Declaring
    `domains`, `modelling`
From data to an objective
    `observations`, `calling`, `likelihood`
The one optimiser
    `newton` climbs; `search` adds remedies; `walking` follows profiles; `diagnosis` reads them
One fit, searched thoroughly
    `starts`, `scouting`, `summit`, `notes`, `preparing`
Asking questions of a fit
    `fitting`, `profiles`, `derived`, `significance`, `comparison`
Repeating the survey
    `simulation`, `bootstrapping`, `binning`, `goodness`, `studies`
"""
