import socket

import numpy as np

from arobert_tf.formats.weights import read_weights


def assert_same_weights(one, other, tolerance):
    weights, others = read_weights(one / "weights.npz"), read_weights(other / "weights.npz")
    assert weights.keys() == others.keys()
    for name in weights:
        np.testing.assert_allclose(weights[name], others[name], atol=tolerance, err_msg=name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
