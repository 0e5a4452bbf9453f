"""The one optimiser behind fits, profiles, bootstraps and studies.

Only `differences` and `newton` work on many problems at once. The rest is plain code for one.
`starts` and `search` climb from several places. `walking` follows one profile, and `regions` puts
walks together into intervals. `diagnosis` reads them, `finding` decides, and `maximum` keeps the
result. `holding` does it again with parameters fixed, and `functions` with a derived quantity.
"""
