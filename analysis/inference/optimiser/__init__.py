"""The one optimiser behind fits, profiles, bootstraps and studies.

Only `differences` and `newton` work on many problems at once. The rest is plain code for one.
`starts` and `search` climb from several places. `walking` follows one profile, and `regions` puts
the walks together into intervals. `diagnosis` reads them, and `maximum` keeps the result.
"""
