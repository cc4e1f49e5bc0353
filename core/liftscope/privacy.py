"""What may be shown of people."""

# No observed outcome is shown for fewer. A user can raise this, and cannot lower it.
SMALLEST_GROUP = 10
