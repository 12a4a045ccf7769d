"""Old names, until their users have moved."""
