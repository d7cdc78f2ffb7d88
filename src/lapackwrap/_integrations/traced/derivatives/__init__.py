"""Each routine's derivative, written once as a linear map of tangents.

Forward mode applies that map. Reverse mode transposes it, by JAX's own means or by
`traced.reverse`, and for both `ADJOINTS` has the routines that the map applies.
"""

from collections.abc import Sequence
from dataclasses import replace

from lapackwrap._integrations.traced.calls import Call
from lapackwrap._integrations.traced.derivatives import (  # noqa: F401
    bands,
    functions,
    least_squares,
    products,
    spectra,
    systems,
)
from lapackwrap._integrations.traced.derivatives.tables import DERIVATIVES
from lapackwrap._integrations.traced.derivatives.vocabulary import ZERO, run
from lapackwrap._options import Array


def needs(call: Call) -> tuple[str, ...]:
    """The results that its derivative uses."""
    return DERIVATIVES[call.routine].needs if call.routine in DERIVATIVES else ()


def with_needs(call: Call) -> Call:
    return replace(call, skip=call.skip & ~call.bits(needs(call)))


def tangents_of(
    call: Call, inputs: Sequence[Array], needed: Sequence[Array], tangents: Sequence[Array]
) -> list[Array]:
    """One for each result, which may broadcast to it. Here and in `tangents`, None means zero.

    `needed` are the results that `needs` names, or None for one that was not computed."""
    nothing = [None] * len(call.result_names)
    ranked = zip(inputs, call.signature.ranks, strict=False)
    is_empty = all(0 in x.shape[-rank:] for x, rank in ranked if x is not None and rank)
    if is_empty or all(tangent is None for tangent in tangents):
        return nothing
    if call.routine not in DERIVATIVES:
        is_on_cut = call.routine.startswith("complex_")
        subject = "a real matrix's function at a negative eigenvalue" if is_on_cut else call.routine
        raise NotImplementedError(f"lapackwrap has no derivative of {subject}")
    if any(result is None for result in needed):
        results = run(with_needs(call), *inputs)
        needed = [results[call.result_names.index(name)] for name in needs(call)]
    given = [ZERO if tangent is None else tangent for tangent in tangents]
    found = DERIVATIVES[call.routine].rule(call, *inputs, *needed, *given)
    listed = [*found, *nothing] if isinstance(found, tuple) else [found, *nothing]
    return [
        tangent if call.wants(name) and tangent is not ZERO else None
        for name, tangent in zip(call.result_names, listed, strict=False)
    ]
