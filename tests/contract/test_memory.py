"""On the CPU no temporary has the size of the batch."""

from allocations import peak_bytes
from devices import CPU
from table.case import present
from table.design import on, parametrize, samples


def repeated(case, batch):
    """Inputs with a long batch that is not broadcast."""
    inputs = case.but(batch=1).make()
    return {name: None if a is None else a.repeat(batch, axis=0) for name, a in inputs.items()}


def tiny_cases():
    return (case.but(threads=1) for case in on(CPU, samples()) if case.m == case.n == 3)


@parametrize("case", tiny_cases())
def test_scratch_does_not_grow_with_the_batch(case):
    short, long = (case.plan(repeated(case, n)) for n in (20_000, 200_000))
    assert short.workspace_bytes == long.workspace_bytes < 2**21
    assert not long.copies


@parametrize("case", tiny_cases())
def test_no_operand_is_copied_whole(case):
    case.but(batch=2).verify(out="C")  # a routine's first call fills caches
    case = case.but(batch=2000)
    inputs, out = repeated(case, 2 * case.batch), case.blank_results()
    inputs |= {name: a[::-2] for name, a in present(inputs).items()}
    peak = peak_bytes(lambda: case.call(inputs, out, copy=False))
    assert peak < 4 * case.batch
