"""Every routine as one primitive of JAX."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, xla
from jax.sharding import PartitionSpec

from lapackwrap._arrays.libraries.jax import LIBRARY
from lapackwrap._integrations.traced import derivatives
from lapackwrap._integrations.traced.calls import Call, present
from lapackwrap._integrations.traced.derivatives.tables import ADJOINTS, MAPS
from lapackwrap._integrations.traced.framework import FRAMEWORKS, Framework, Inspector
from lapackwrap._integrations.traced.xla import custom_call, has_many_devices
from lapackwrap._options import Array

_MOST_BATCH_AXES = 6  # of the core

# Its operands are the inputs that are `given`, and its results those that the call wants.
_ROUTINE = Primitive("lapackwrap")
_ROUTINE.multiple_results = True


class JAX(Framework):
    xp = jnp
    concatenate, moveaxis = staticmethod(jnp.concatenate), staticmethod(jnp.moveaxis)

    def bind(self, call: Call, inputs: Sequence[Array], inspect: Inspector | None) -> list[Array]:
        batch = call.batch_shape(inputs)
        if len(batch) > _MOST_BATCH_AXES:
            flat = [_regrouped(x, len(batch), (np.prod(batch),)) for x in _whole(call, inputs)]
            return [_regrouped(x, 1, batch) for x in self.bind(call, flat, inspect)]
        operands = _varying_alike(present(_sharded_alike(call, inputs)))
        given = tuple(x is not None for x in inputs)
        # Sharded arrays get here with no transformation around them, and then `info` has values.
        if inspect and call.signature.has_info and not any(map(_is_tracer, operands)):
            reporting = replace(call, reports=True)
            *computed, info = _ROUTINE.bind(*operands, call=reporting, given=given)
            if not _is_tracer(info):
                inspect((), (*call.spread(computed), np.asarray(info)))
            return call.spread(computed)
        return call.spread(_ROUTINE.bind(*operands, call=call, given=given))

    def asarray(self, values: Any, like: Array, dtype: str) -> Array:
        return jnp.asarray(values, dtype)

    def identity(self, m: int, n: int, like: Array) -> Array:
        return jnp.eye(m, n, dtype=like.dtype)

    def indices(self, count: int, like: Array) -> Array:
        return jnp.arange(count, dtype=jnp.int32)

    def pad(self, a: Array, above: int, below: int) -> Array:
        widths = [*[(0, 0, 0)] * (a.ndim - 2), (above, below, 0), (0, 0, 0)]
        return jax.lax.pad(a, np.zeros((), a.dtype), widths)

    def supported(self, dtype: str) -> str:
        return str(jax.dtypes.canonicalize_dtype(dtype))


FRAMEWORKS[jnp] = FRAMEWORK = JAX()


def _is_tracer(x: Array) -> bool:
    return isinstance(x, jax.core.Tracer)


def _regrouped(x: Array, batch_rank: int, batch: tuple[Any, ...]) -> Array:
    return None if x is None else x.reshape(*batch, *x.shape[batch_rank:])


def _whole(call: Call, inputs: Sequence[Array], sharding: Any = None) -> list[Array]:
    """The inputs with a matrix for every problem."""
    batch = call.batch_shape(inputs)

    def repeat(x: Array) -> Array:
        placed = sharding and _along_batch(sharding, len(batch), x.ndim)
        return jnp.broadcast_to(x, batch + x.shape[len(batch) :], out_sharding=placed)

    return [None if x is None else repeat(x) for x in inputs]


def _sharded_alike(call: Call, inputs: Sequence[Array]) -> Sequence[Array]:
    """Where shardings are part of the types, makes each matrix whole and gives all inputs the
    batch's sharding of the first that has one."""
    batch_rank = len(call.batch_shape(inputs))

    def with_whole_matrices(x: Array) -> Array:
        if x is None or not any((sharding := jax.typeof(x).sharding).spec[batch_rank:]):
            return x
        return jax.sharding.reshard(x, _along_batch(sharding, batch_rank, x.ndim))

    inputs = list(map(with_whole_matrices, inputs))
    shardings = (jax.typeof(x).sharding for x in present(inputs))
    first = next((sharding for sharding in shardings if any(sharding.spec)), None)
    return inputs if first is None else _whole(call, inputs, first)


def _varying_alike(operands: Sequence[Array]) -> list[Array]:
    """Under `shard_map`, makes each vary along the axes along which any does."""
    types = map(jax.typeof, operands)
    axes = [x.vma if jax.__version_info__ < (0, 10) else x.manual_axis_type.varying for x in types]
    missing = [tuple(frozenset().union(*axes) - own) for own in axes]
    return [
        jax.lax.pcast(x, names, to="varying") if names else x
        for x, names in zip(operands, missing, strict=True)
    ]


def _along_batch(sharding: Any, batch_rank: int, ndim: int) -> Any:
    spec = PartitionSpec(*sharding.spec[:batch_rank], *[None] * (ndim - batch_rank))
    return sharding.update(spec=spec)


def _placed(operands: Sequence[Any], given: Sequence[bool]) -> list[Any]:
    remaining = iter(operands)
    return [next(remaining) if is_given else None for is_given in given]


def _types(*operands: Any, call: Call, given: Sequence[bool]) -> list[Any]:
    inputs, model = _placed(operands, given), operands[0]
    sharding = partial(_along_batch, model.sharding, len(call.batch_shape(inputs)))
    return [
        model.update(shape, jnp.dtype(dtype), False, sharding=sharding(len(shape)))
        for shape, dtype in present(call.forms(inputs))
    ]


def _lower(context: Any, *operands: Any, call: Call, given: Sequence[bool]) -> Any:
    if call.is_map:
        with LIBRARY.numpy_promotion():
            return mlir.lower_fun(partial(MAPS[call.routine], call), False)(context, *operands)
    batch = call.batch_shape(_placed(context.avals_in, given))
    if has_many_devices(context) and any(x.shape[: len(batch)] != batch for x in context.avals_in):
        # XLA splits a custom call only if all its operands have the batch.
        def on_whole(*shared: Array) -> Any:
            inputs = present(_whole(call, _placed(shared, given)))
            return _ROUTINE.bind(*inputs, call=call, given=given)

        return mlir.lower_fun(on_whole)(context, *operands)
    return custom_call(context, operands, call, given)


def _map(
    operands: Sequence[Array], axes: Sequence[Any], *, call: Call, given: Sequence[bool]
) -> Any:
    results = FRAMEWORK.run_mapped(call, _placed(operands, given), _placed(axes, given))
    return results, [0] * len(results)


def _jvp(
    operands: Sequence[Array], tangents: Sequence[Any], *, call: Call, given: Sequence[bool]
) -> Any:
    inputs = _placed(operands, given)
    moving = _placed([None if type(x) is ad.Zero else x for x in tangents], given)
    results = dict(
        zip(call.result_names, FRAMEWORK.run(derivatives.with_needs(call), inputs), strict=True)
    )
    wanted = call.computed(results.values())
    zeros = [ad.Zero(jax.typeof(x).to_tangent_aval()) for x in wanted]
    if all(x.dtype == jnp.int32 for x in wanted):
        return wanted, zeros
    needed = [results[name] for name in derivatives.needs(call)]
    with LIBRARY.numpy_promotion():
        found = derivatives.tangents_of(call, inputs, needed, moving)
    return wanted, [
        zero if tangent is None else jnp.broadcast_to(tangent.astype(x.dtype), x.shape)
        for x, zero, tangent in zip(wanted, zeros, call.computed(found), strict=True)
    ]


def _transpose(cotangents: Sequence[Any], *operands: Any, call: Call, given: Sequence[bool]) -> Any:
    if call.routine not in ADJOINTS:
        raise NotImplementedError(f"lapackwrap has no transpose of {call.routine}")
    (g,) = cotangents
    if type(g) is ad.Zero:
        return [None] * len(operands)
    known = [None if ad.is_undefined_primal(x) else x for x in operands]
    (shape,) = (x.aval.shape for x in operands if ad.is_undefined_primal(x))
    # JAX transposes where PyTorch takes adjoints.
    found = ADJOINTS[call.routine](call, g.conj(), *_placed(known, given)).conj()
    shared = tuple(axis for axis, size in enumerate(shape) if size != found.shape[axis])
    return [found.sum(shared, keepdims=True) if x is None else None for x in known]


_ROUTINE.def_impl(partial(xla.apply_primitive, _ROUTINE))
_ROUTINE.def_abstract_eval(_types)
mlir.register_lowering(_ROUTINE, _lower)
batching.primitive_batchers[_ROUTINE] = _map
ad.primitive_jvps[_ROUTINE] = _jvp
ad.primitive_transposes[_ROUTINE] = _transpose
