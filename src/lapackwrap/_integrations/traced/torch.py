"""Every routine as one autograd function of PyTorch, around one operator for its tracers."""

import json
from collections.abc import Sequence
from dataclasses import astuple, replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch._C._functorch import is_legacy_batchedtensor
from torch.autograd import forward_ad

from lapackwrap._arrays.generic import is_traced
from lapackwrap._integrations.traced import derivatives
from lapackwrap._integrations.traced.calls import Call, present
from lapackwrap._integrations.traced.derivatives.tables import MAPS
from lapackwrap._integrations.traced.framework import FRAMEWORKS, Framework, Inspector
from lapackwrap._integrations.traced.reverse import Linear, pad, pull_back, record
from lapackwrap._options import Array


class PyTorch(Framework):
    xp = torch
    concatenate, moveaxis = staticmethod(torch.cat), staticmethod(torch.movedim)

    def bind(self, call: Call, inputs: Sequence[Array], inspect: Inspector | None) -> list[Array]:
        if any(isinstance(x, Linear) for x in inputs):
            return [record(call, inputs)]
        # A zero tangent may come as a tensor without memory.
        inputs = [x.clone() if x is not None and x._is_zerotensor() else x for x in inputs]
        if not any(map(is_traced, inputs)):
            return call.spread(_compute(call, inspect, inputs))
        if any(map(is_legacy_batchedtensor, present(inputs))) and torch.is_grad_enabled():
            # The batching of `vectorize=True` would silently drop a function from the graph.
            return call.spread(_as_operator(call, inputs))
        # Computed again for a tangent, eigenvalues could come in another order.
        is_differentiated = _requires_grad(inputs) or forward_ad._current_level >= 0
        full = derivatives.with_needs(call) if is_differentiated else call
        results = full.spread(_Routine.apply(full, inspect, *inputs))
        return call.spread(call.computed(results))

    def asarray(self, values: Any, like: Array, dtype: str) -> Array:
        if isinstance(values, torch.Tensor):
            return values.to(getattr(torch, dtype))
        if isinstance(values, np.ndarray):  # PyTorch refuses reversed axes and swapped bytes
            values = values.astype(values.dtype.name, "C")
        return torch.tensor(values, dtype=getattr(torch, dtype), device=like.device)

    def identity(self, m: int, n: int, like: Array) -> Array:
        return torch.eye(m, n, dtype=like.dtype, device=like.device)

    def indices(self, count: int, like: Array) -> Array:
        return torch.arange(count, dtype=torch.int32, device=like.device)

    def pad(self, a: Array, above: int, below: int) -> Array:
        return pad(a, above, below)


FRAMEWORKS[torch] = FRAMEWORK = PyTorch()


def _requires_grad(inputs: Sequence[Array]) -> bool:
    return torch.is_grad_enabled() and any(x.requires_grad for x in present(inputs))


def _compute(call: Call, inspect: Inspector | None, inputs: Sequence[Array]) -> list[Array]:
    """On tensors that are only their memory."""
    if call.is_map:
        return [MAPS[call.routine](call, *inputs)]
    results = call.signature(
        tuple(inputs),
        call.flags,
        call.skip,
        threads=call.threads,
        parameters=call.parameters,
        info="failed" if inspect else "never",
    )
    results = inspect(tuple(inputs), results) if inspect else results
    return present(results[: len(call.result_names)])


def _as_operator(call: Call, inputs: Sequence[Array]) -> tuple[Array, ...]:
    results = torch.ops.lapackwrap.routine(json.dumps(astuple(call)), *inputs)
    return tuple(results[: sum(map(call.wants, call.result_names))])


def _as(x: Array, shape: Any, dtype: Any) -> Array:
    return x.to(dtype).expand(shape).contiguous()


class _Routine(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(call: Call, inspect: Inspector | None, *inputs: Array) -> tuple[Array, ...]:
        if call.is_map or not any(map(is_traced, inputs)):
            return tuple(_compute(call, inspect, inputs))
        return _as_operator(call, inputs)

    @staticmethod
    def setup_context(context: Any, arguments: tuple[Any, ...], computed: tuple[Array]) -> None:
        call, _, *inputs = arguments
        results = dict(zip(call.result_names, call.spread(computed), strict=True))
        kept = [*inputs, *(results[name] for name in derivatives.needs(call))]
        context.call, context.forms = call, [(x.shape, x.dtype) for x in computed]
        context.save_for_backward(*kept)
        context.save_for_forward(*kept)
        context.set_materialize_grads(False)
        context.mark_non_differentiable(*(x for x in computed if x.dtype is torch.int32))

    @staticmethod
    def backward(context: Any, *gradients: Array) -> tuple[Array, ...]:
        call, kept = context.call, context.saved_tensors
        count = len(context.needs_input_grad) - 2
        cotangents = call.spread(gradients)
        used = [
            name for name, g in zip(call.result_names, cotangents, strict=True) if g is not None
        ]
        tape: list[Linear] = []
        tangents = [
            Linear(tape, x.shape, x.dtype) if is_needed and used else None
            for x, is_needed in zip(kept, context.needs_input_grad[2:], strict=False)
        ]
        results = derivatives.tangents_of(call.only(*used), kept[:count], kept[count:], tangents)
        found = pull_back(tape, zip(results, cotangents, strict=True))
        return (
            None,
            None,
            *(
                None
                if tangent is None
                else found[tangent]
                if tangent in found
                else torch.zeros_like(x)
                for tangent, x in zip(tangents, kept, strict=False)
            ),
        )

    @staticmethod
    def jvp(context: Any, _: None, __: None, *tangents: Array) -> tuple[Array, ...]:
        call, count = context.call, len(tangents)
        # PyTorch turns forward mode off here, which would make an outer derivative zero.
        with forward_ad._set_fwd_grad_enabled(True):
            kept = [
                # There is only this level, and a compiled graph does not tell Python that it is on.
                x if x is None else forward_ad.unpack_dual(x, level=0).primal
                for x in context.saved_tensors
            ]
            results = derivatives.tangents_of(call, kept[:count], kept[count:], tangents)
            zero = context.saved_tensors[0].detach().new_zeros(())
            return tuple(
                None if dtype is torch.int32 else _as(zero.real if x is None else x, shape, dtype)
                for x, (shape, dtype) in zip(call.computed(results), context.forms, strict=True)
            )

    @staticmethod
    def vmap(
        _: object, axes: tuple[Any, ...], call: Call, inspect: Inspector | None, *inputs: Array
    ) -> tuple[tuple[Array, ...], int]:
        return tuple(FRAMEWORK.run_mapped(call, inputs, axes[2:], inspect)), 0


# The operator has no lists of tensors, which the batching of `is_grads_batched` cannot loop over.
# Empty tensors fill the places of absent results.
_PLACES = 4
_OPERATORS = torch.library.Library("lapackwrap", "DEF")
_OPERATORS.define(
    "routine(str call, Tensor a, Tensor? b=None, Tensor? c=None, Tensor? d=None)"
    " -> (Tensor, Tensor, Tensor, Tensor)",
    tags=[torch.Tag.flexible_layout, torch.Tag.pt2_compliant_tag],
)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Call:
    call = Call(*json.loads(text))
    return replace(call, parameters=tuple(call.parameters))


def _filled(results: Sequence[Array]) -> tuple[Array, ...]:
    absent = range(len(results), _PLACES)
    return (*results, *(results[0].new_empty(0, dtype=torch.int32) for _ in absent))


def _on_memory(text: str, *inputs: Array) -> tuple[Array, ...]:
    with torch.no_grad(), forward_ad._set_fwd_grad_enabled(False):
        return _filled(_compute(_parsed(text), None, inputs))


def _without_values(text: str, *inputs: Array) -> tuple[Array, ...]:
    forms = present(_parsed(text).forms(inputs))
    return _filled([inputs[0].new_empty(x.shape, dtype=getattr(torch, x.dtype)) for x in forms])


def _with_derivatives(text: str, *inputs: Array) -> tuple[Array, ...]:
    """For a recorded graph, which has the operator without the function around it."""
    has_tangent = any(forward_ad.unpack_dual(x).tangent is not None for x in present(inputs))
    if has_tangent or _requires_grad(inputs):
        return _filled(present(FRAMEWORK.run(_parsed(text), inputs)))
    with torch._C._AutoDispatchBelowAutograd():
        return tuple(torch.ops.lapackwrap.routine(text, *inputs))


_OPERATORS.impl("routine", _on_memory, "CompositeExplicitAutograd")
_OPERATORS.impl("routine", _with_derivatives, "Autograd")
torch.library.register_fake("lapackwrap::routine", _without_values, lib=_OPERATORS)
