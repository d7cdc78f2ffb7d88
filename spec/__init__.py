"""One description of each routine, from which tools/generate writes all of its interfaces."""

from dataclasses import replace

from spec import (
    composed,
    condition,
    eigen,
    functions,
    lu,
    orthogonal,
    products,
    steps,
    symmetric,
    systems,
)
from spec.model import Routine

FAMILIES = {
    "lapack": [lu, systems, symmetric, condition, orthogonal, eigen, functions, composed],
    "blas": [products],
    "": [steps],
}

ALL_ROUTINES = {
    name: replace(routine, name=name, module=module)
    for module, families in FAMILIES.items()
    for family in families
    for name, routine in vars(family).items()
    if isinstance(routine, Routine)
}
ROUTINES = {name: routine for name, routine in ALL_ROUTINES.items() if routine.place}

# The places of the functions that lapackwrap.h.in declares itself. The last two are routines with
# no batch of matrices to describe.
OTHER_PLACES = {
    "version": 0,
    "last_error": 1,
    "context_create": 2,
    "context_destroy": 3,
    "context_set_threads": 4,
    "context_set_device": 5,
    "context_set_stream": 6,
    "context_set_allocator": 7,
    "context_set_workspace": 8,
    "context_set_cancel": 9,
    "planned_path": 10,
    "planned_threads": 11,
    "planned_workspace": 12,
    "set_num_threads": 13,
    "get_num_threads": 14,
    "csrlsvqr": 48,
    "dot_general": 56,
}
