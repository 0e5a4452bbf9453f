"""The `likelihood` command, which runs notebooks and publishes them.

What a notebook imports is in `analysis`, which never imports this package.
"""
