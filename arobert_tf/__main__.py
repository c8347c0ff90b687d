"""`python -m arobert_tf` is the `arobert` command."""

from arobert_tf.cli import main

main()
