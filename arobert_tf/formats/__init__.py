"""Users' files and ours. Nothing here imports TensorFlow."""
