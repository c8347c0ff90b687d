"""What TF Serving can load and batch."""

from collections.abc import Iterator

import tensorflow as tf
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

# The server links all of TensorFlow's own ops, and the target `ops_lib` of tensorflow-text 2.12.1
# (see its workspace.bzl and model_servers/BUILD). These are that target's normalisers and tokenizers.
_TEXT_OPS = {
    "CaseFoldUTF8",
    "FastWordpieceTokenizeWithOffsets",
    "NormalizeUTF8",
    "RegexSplitWithOffsets",
    "SentencepieceOp",
    "SentencepieceTokenizeOp",
    "SentencepieceTokenizeWithOffsetsOp",
    "WordpieceTokenizeWithOffsets",
}
_PYTHON_OPS = {"PyFunc", "PyFuncStateless", "EagerPyFunc"}
_TYPES = (tf.string, tf.bool, tf.int32, tf.int64, tf.float32)
_TABLE_SET_UP = "__saved_model_init_op"


def broken_rules(graph: MetaGraphDef) -> Iterator[str]:
    """Each reason why the server would refuse this graph, or could not batch it."""
    functions = graph.graph_def.library.function
    nodes = [*graph.graph_def.node, *(node for function in functions for node in function.node_def)]
    for op in sorted({node.op for node in nodes} - _TEXT_OPS):
        if op in _PYTHON_OPS or op.startswith("Xla") or not hasattr(tf.raw_ops, op):
            yield f"the server has no op {op}"
    if any(
        "_XlaMustCompile" in part.attr and part.attr["_XlaMustCompile"].b for part in (*nodes, *functions)
    ):
        yield "it needs XLA, which the server does not run by default"
    for name, signature in graph.signature_def.items():
        for key, tensor in (*signature.inputs.items(), *signature.outputs.items()):
            sizes = [dimension.size for dimension in tensor.tensor_shape.dim]
            if name != _TABLE_SET_UP and (not tensor.name or tensor.dtype not in _TYPES or sizes[:1] != [-1]):
                yield f"{key} of {name} is not a dense, batch-first tensor of a type that the server takes"
