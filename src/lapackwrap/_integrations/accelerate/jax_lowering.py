"""Lowers a primitive to our routine where that is faster, and otherwise as JAX would."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import numpy as np
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

from lapackwrap import lapack
from lapackwrap._arrays.dtypes import FULL
from lapackwrap._integrations.accelerate.jax_primitives import TRANSLATIONS, Translation
from lapackwrap._integrations.accelerate.report import Call

_PLATFORMS = ("cpu", "cuda")
_LEAST_BATCH = 4


def install(counts: Counter[Call], force: bool) -> Callable[[], None]:
    tables = mlir._platform_specific_lowerings
    before = {(p, x): tables[p].get(x) for p in _PLATFORMS for x in TRANSLATIONS}
    for (platform, primitive), entry in before.items():
        stock = (entry or mlir._lowerings[primitive]).rule
        rule = partial(_lower, primitive, platform, stock, counts, force)
        mlir.register_lowering(primitive, rule, platform)
    jax.clear_caches()

    def undo() -> None:
        for (platform, primitive), entry in before.items():
            if entry is None:
                del tables[platform][primitive]
            else:
                tables[platform][primitive] = entry
        jax.clear_caches()

    return undo


def _lower(
    primitive: Any,
    platform: str,
    stock: Callable[..., Any],
    counts: Counter[Call],
    force: bool,
    context: Any,
    *operands: Any,
    **parameters: Any,
) -> Any:
    translation = TRANSLATIONS[primitive]
    reason = _obstacle(translation, context, parameters)
    if not reason and not force:
        reason = _drawback(translation, context, platform)
    size = tuple(n for n in context.avals_in[0].shape[-2:] if isinstance(n, int))
    counts[Call(f"jax.{primitive.name}", size, reason)] += 1
    if reason:
        return stock(context, *operands, **parameters)

    compute = mlir.lower_fun(partial(translation.compute, **parameters))
    if not translation.may_fail:
        return compute(context, *operands)
    # What JAX gives for a singular or non-finite matrix is its own, so it redoes such a batch.
    with_flag = [*context.avals_out, jax.core.ShapedArray((), np.int32)]
    *results, has_failed = compute(context.replace(avals_out=with_flag), *operands)
    # Shardings pass through a case, but not through an if.
    choice = stablehlo.CaseOp([x.type for x in results], has_failed, num_branches=2)
    with mlir.ir.InsertionPoint(choice.regions[0].blocks.append()):
        stablehlo.return_(results)
    with mlir.ir.InsertionPoint(choice.regions[1].blocks.append()):
        stablehlo.return_(list(stock(context, *operands, **parameters)))
    return choice.results


def _obstacle(translation: Translation, context: Any, parameters: dict[str, Any]) -> str:
    """Why we cannot take it, if anything."""
    if context.module_context.lowering_parameters.for_export:
        return "exported"
    types = {x.dtype.name for x in context.avals_in}
    if len(types) > 1 or not types <= set(FULL):
        return "type"
    if not all(isinstance(n, int) and n > 0 for x in context.avals_in for n in x.shape):
        return "empty or symbolic shape"
    return "" if translation.takes(*context.avals_in, **parameters) else "options"


def _drawback(translation: Translation, context: Any, platform: str) -> str:
    """Why we would be no faster, if anything."""
    order, least_entries = getattr(translation, platform)
    shapes = [x.shape for x in context.avals_in]
    if math.prod(shapes[0][:-2]) < _LEAST_BATCH or max(map(math.prod, shapes)) < least_entries:
        return "few matrices"
    if max(n for shape in shapes for n in shape[-2:]) > order:
        return "large matrices" if order else "no gain on a GPU"
    return "" if platform == "cpu" or _runs_on_gpu() else "our kernels do not load"


@cache
def _runs_on_gpu() -> bool:
    """JAX takes older cards and toolkits than we do, and a program that ran must go on running."""
    try:
        with jax.ensure_compile_time_eval():
            lapack.potrf(
                jax.device_put(np.ones((1, 1), np.float32), jax.local_devices(backend="cuda")[0])
            )
    except (ImportError, RuntimeError):
        return False
    return True
