"""Sounds, alignment, confusions and neighbours. Nothing here imports TensorFlow."""
