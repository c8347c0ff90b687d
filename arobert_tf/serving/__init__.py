"""Export models for TF Serving."""
