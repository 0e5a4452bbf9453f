"""The one optimiser behind fits, profiles, bootstraps and studies.

For many problems at once, `newton` climbs, `search` adds remedies, `walking` follows profiles and
`diagnosis` reads them. For a single fit, `starts` and `scouting` look widely first, and `summit`
keeps what was found.
"""
