"""The root of every error that a user can cause or fix."""


class TagwrenError(Exception):
    """One message that gives the cause, the place and the next step."""
