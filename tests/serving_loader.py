"""Loads and runs a SavedModel with the C++ loader that TF Serving uses, which TensorFlow's wheel ships."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

LIBRARY = Path(tf.__file__).with_name("libtensorflow_cc.so.2")
STRING_BYTES = 24  # sizeof(TF_TString)


class Output(ctypes.Structure):
    _fields_ = [("operation", c_void_p), ("index", c_int)]


class Buffer(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("length", c_size_t), ("deallocator", c_void_p)]


class Pointer(c_void_p):
    """ctypes turns a plain c_void_p result into an int, and passes that on as 32 bits."""


def call(name, *arguments, returns=Pointer):
    function = getattr(ctypes.CDLL(LIBRARY), f"TF_{name}")
    function.restype = returns
    return function(*arguments)


def checked(name, *arguments):
    status = call("NewStatus")
    result = call(name, *arguments, status)
    assert call("GetCode", status, returns=c_int) == 0, call("Message", status, returns=c_char_p)
    return result


def to_tensor(values):
    values = tf.constant(values)
    array, strings = values.numpy(), values.dtype == tf.string
    size = c_size_t(array.size * STRING_BYTES if strings else array.nbytes)
    shape = (c_int64 * array.ndim)(*array.shape)
    tensor = call("AllocateTensor", values.dtype.as_datatype_enum, shape, array.ndim, size)
    data = call("TensorData", tensor)
    if strings:
        for index, text in enumerate(array):
            slot = Pointer(data.value + index * STRING_BYTES)
            call("StringInit", slot)
            call("StringCopy", slot, text, c_size_t(len(text)))
    else:
        ctypes.memmove(data, array.tobytes(), array.nbytes)
    return tensor


def to_array(tensor):
    rank = call("NumDims", tensor, returns=c_int)
    shape = [call("Dim", tensor, axis, returns=c_int64) for axis in range(rank)]
    data = call("TensorData", tensor)
    if call("TensorType", tensor, returns=c_int) != tf.string.as_datatype_enum:
        content = ctypes.string_at(data, call("TensorByteSize", tensor, returns=c_size_t))
        return np.frombuffer(content, np.float32).reshape(shape)
    slots = [Pointer(data.value + index * STRING_BYTES) for index in range(shape[0])]
    texts = [(call("StringGetDataPointer", s), call("StringGetSize", s, returns=c_size_t)) for s in slots]
    return np.array([ctypes.string_at(*text).decode() for text in texts], object)


class Servable:
    def __init__(self, path):
        self.graph, buffer = call("NewGraph"), call("NewBuffer", returns=POINTER(Buffer))
        options, tags = call("NewSessionOptions"), (c_char_p * 1)(b"serve")
        self.session = checked(
            "LoadSessionFromSavedModel", options, None, bytes(path), tags, 1, self.graph, buffer
        )
        self.meta_graph = MetaGraphDef.FromString(
            ctypes.string_at(buffer.contents.data, buffer.contents.length)
        )
        self.signatures = {name: s for name, s in self.meta_graph.signature_def.items() if name[0] != "_"}

    def __call__(self, signature, **inputs):
        definition = self.signatures[signature]
        names = list(definition.outputs)
        feeds = self._ports([definition.inputs[name] for name in inputs])
        fetches = self._ports([definition.outputs[name] for name in names])
        values = (Pointer * len(inputs))(*map(to_tensor, inputs.values()))
        results = (Pointer * len(names))()
        arguments = feeds, values, len(inputs), fetches, results, len(names)
        checked("SessionRun", self.session, None, *arguments, None, 0, None)
        return dict(zip(names, map(to_array, results), strict=True))

    def _ports(self, tensors):
        names = [tensor.name.encode().split(b":") for tensor in tensors]
        ports = [Output(call("GraphOperationByName", self.graph, name), int(index)) for name, index in names]
        return (Output * len(ports))(*ports)
