"""The one refusal that users see."""


class InputError(ValueError):
    """Input that cannot be used. The message names the file, column or arm, and what to do."""
