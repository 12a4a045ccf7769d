"""Changes to a converted model, in its object form, that the converter has no option for."""

import copy
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

DEFAULT = "serving_default"
FIRST = "0"  # the converter sorts signatures by name, so the default one gets this prefix for a while
STAND_IN = "_stand_in"  # ends the name of an output that only gives another its shape
MIN_RUNTIME = (2, 14, 0)  # the first that reads buffers from behind the flatbuffer
_LARGE_BRANCH = 60  # ops; preparing a smaller one costs less than a second `IF` does


def finish(model: Any) -> None:
    """Restore the default signature's name, speed up branches, drop inner names and declare the runtime."""
    for signature in model.signatureDefs:
        signature.signatureKey = signature.signatureKey.removeprefix(FIRST.encode())
        _shape_outputs_early(model.subgraphs[signature.subgraphIndex], signature)
    for op in [op for graph in model.subgraphs for op in graph.operators or ()]:
        if isinstance(op.builtinOptions, schema.IfOptionsT):
            _prepare_only_if_taken(model, op)
    for graph in model.subgraphs:
        graph.name = graph.name.removeprefix(FIRST.encode())
        ends = {*graph.inputs, *graph.outputs}
        for index, tensor in enumerate(graph.tensors):  # the inner names are half of a small file
            tensor.name = tensor.name.removeprefix(FIRST.encode()) if index in ends else b""
    _declare_runtime(model)


def _shape_outputs_early(graph: Any, signature: Any) -> None:
    """Let each stand-in be computed first of all, and into the tensor of the output that it stands for.

    `CompiledModel` sizes its output buffers before a run, but the runtime follows shapes only as far as the
    first op whose result's shape depends on values. The real op later overwrites the stand-in.
    """
    outputs = {output.name.decode(): output for output in signature.outputs}
    for name in [name for name in outputs if name.endswith(STAND_IN)]:
        stand_in = outputs.pop(name).tensorIndex
        needed, early, late = {stand_in}, list[Any](), list[Any]()
        for op in reversed(graph.operators):
            is_needed = not needed.isdisjoint(op.outputs)
            (early if is_needed else late).append(op)
            needed.update(op.inputs if is_needed else ())
        early[0].outputs = [outputs[name.removesuffix(STAND_IN)].tensorIndex]
        graph.operators = early[::-1] + late[::-1]
        graph.outputs = [index for index in graph.outputs if index != stand_in]
    signature.outputs = list(outputs.values())


def _prepare_only_if_taken(model: Any, op: Any) -> None:
    """Put a large branch of an `IF` behind a small one: a `UNIQUE`, and an `IF` that is always true.

    Whenever shapes change, the runtime prepares both branches, at a cost that grows with their size. But it
    stops at an op whose result's shape depends on values, until that has run.
    """
    large = model.subgraphs[op.builtinOptions.thenSubgraphIndex]
    if len(large.operators or ()) < _LARGE_BRANCH:
        return
    tensors = [copy.copy(large.tensors[index]) for index in (*large.inputs, *large.outputs)]
    ends = list(range(len(tensors)))
    for tensor in tensors:
        tensor.buffer = 0  # which is always empty

    def add(kind: int, shape: list[int], values: np.ndarray | None = None) -> int:
        tensors.append(schema.TensorT(shape=shape, type=kind, name=b""))
        if values is not None:
            tensors[-1].buffer = len(model.buffers)
            model.buffers.append(schema.BufferT(data=values.view(np.uint8)))
        return len(tensors) - 1

    kinds = [code.builtinCode for code in model.operatorCodes]
    if (unique := schema.BuiltinOperator.UNIQUE) not in kinds:
        model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=unique, builtinCode=unique))
    stop = schema.OperatorT(
        opcodeIndex=[*kinds, unique].index(unique),
        inputs=[add(schema.TensorType.INT32, [1], np.zeros(1, np.int32))],
        outputs=[add(schema.TensorType.INT32, [1]) for _ in range(2)],
        builtinOptionsType=schema.BuiltinOptions.UniqueOptions,
        builtinOptions=schema.UniqueOptionsT(),
    )
    inputs, outputs, inner = ends[: len(large.inputs)], ends[len(large.inputs) :], copy.deepcopy(op)
    inner.inputs, inner.outputs = [add(schema.TensorType.BOOL, [], np.ones(1, bool)), *inputs], outputs
    op.builtinOptions.thenSubgraphIndex = len(model.subgraphs)
    model.subgraphs.append(schema.SubGraphT(tensors, inputs, outputs, [stop, inner], large.name + b"_gate"))


def _declare_runtime(model: Any) -> None:
    """Raise the declared runtime to `MIN_RUNTIME`. The converter does not know where the buffers go."""
    (buffer,) = (model.buffers[each.buffer] for each in model.metadata if each.name == b"min_runtime_version")
    declared = tuple(map(int, bytes(buffer.data).rstrip(b"\0").split(b".")))
    version = ".".join(map(str, max(declared, MIN_RUNTIME)))
    buffer.data = np.frombuffer(version.encode().ljust(len(buffer.data), b"\0"), np.uint8)
