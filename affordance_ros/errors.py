"""The one error that users are meant to see."""


class AffordanceError(Exception):
    """Bad input or a broken set-up. The message is one line that names the value and the fix."""
