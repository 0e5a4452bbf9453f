"""`likelihood report`: from a user's file to a folder with a report on it.

`building` reads the file, reduces it to a tally (`condensing`) and runs a template (`notebook`).
What the template calls is in `analysis.course.reports`.
"""
