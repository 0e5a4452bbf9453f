"""The one error that the command line reports without a traceback."""


class UserError(Exception):
    """Something the user can put right; the message names the cause and what to do."""
