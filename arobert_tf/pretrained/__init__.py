"""Find an encoder by name, whether it is ours, Hugging Face's or keras-hub's."""
