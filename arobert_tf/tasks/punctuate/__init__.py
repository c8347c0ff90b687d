"""Restore case and punctuation."""
