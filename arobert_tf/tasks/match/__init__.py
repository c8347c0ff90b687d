"""Whether two texts match, and which of several candidates matches best."""
