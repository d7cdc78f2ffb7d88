"""A routine as a custom call of XLA, which `xla_handlers.c` runs."""

import ctypes
import itertools
import math
from collections.abc import Sequence
from importlib import resources
from typing import Any

import jax
import numpy as np
from jax.extend.mlir.dialects import sdy
from jax.interpreters import mlir

from lapackwrap._arrays.streams import find_cuda
from lapackwrap._bridge.runtime import version
from lapackwrap._integrations.traced.calls import Call

# JAX's cache of compiled programs outlives an upgrade, which may change what the attributes mean.
TARGET = f"lapackwrap_{version().replace('.', '_')}"

_HANDLERS = ctypes.CDLL(str(resources.files(__package__) / "xla_handlers.so"))
jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(_HANDLERS.lw_xla_cpu), platform="cpu")
jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(_HANDLERS.lw_xla_cuda), platform="CUDA")
jax.ffi.register_ffi_target_as_batch_partitionable(TARGET)


def has_many_devices(context: Any) -> bool:
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.SPMDAxisContext):
        return (
            math.prod(n for name, n in axes.mesh.shape.items() if name not in axes.manual_axes) > 1
        )
    return getattr(axes, "num_devices", 1) > 1


def custom_call(context: Any, operands: Sequence[Any], call: Call, given: Sequence[bool]) -> Any:
    """`given` tells which inputs `operands` are. With many devices they have the whole batch."""
    if "cuda" in context.module_context.platforms:
        find_cuda()
    wanted = map(call.wants, call.result_names)
    has_value = [parameter is not None for parameter in call.parameters]
    masks = _bits([*given, *wanted]), _bits(has_value)
    numbers = [call.flags, call.threads or 0, *masks, *(x or 0 for x in call.parameters)]
    attributes = None
    if has_many_devices(context):
        batch_rank = context.avals_in[0].ndim - call.signature.ranks[0]
        attributes = {
            "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(batch_rank)}),
            "sdy.sharding_rule": _sharding_rule(context.avals_in, context.avals_out, batch_rank),
        }
    lower = jax.ffi.ffi_lowering(TARGET, extra_attributes=attributes)
    return lower(context, *operands, numbers=np.array(numbers, np.float64), routine=call.routine)


def _bits(switches: Sequence[bool]) -> int:
    return sum(is_on << place for place, is_on in enumerate(switches))


def _sharding_rule(inputs: Sequence[Any], results: Sequence[Any], batch_rank: int) -> Any:
    """The batch may be split, and nothing else. Without a rule every device would get all of it."""
    sizes = list(inputs[0].shape[:batch_rank])

    def mapping(array: Any) -> Any:
        own = range(len(sizes), len(sizes) + array.ndim - batch_rank)
        sizes.extend(array.shape[batch_rank:])
        factors = itertools.chain(range(batch_rank), own)
        return sdy.TensorMappingAttr.get([sdy.DimMappingAttr.get([i]) for i in factors])

    mappings = [mapping(array) for array in (*inputs, *results)]
    return sdy.OpShardingRuleAttr.get(
        factor_sizes=sizes,
        operand_mappings=mappings[: len(inputs)],
        result_mappings=mappings[len(inputs) :],
        need_replication_factors=list(range(batch_rank, len(sizes))),
        is_custom=True,
    )
