"""Keras layers, for our models and for your own."""

from arobert_tf.layers.crf import CRF
from arobert_tf.layers.encoder import Encoder
from arobert_tf.layers.soft_labels import SparseSoftCrossEntropy
from arobert_tf.layers.tokenizer import Tokenizer

__all__ = ["CRF", "Encoder", "SparseSoftCrossEntropy", "Tokenizer"]
