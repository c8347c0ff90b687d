"""Score a model, and show how a recogniser's errors bear on it."""
