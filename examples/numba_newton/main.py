"""An implicit step of stiff chemistry in 100,000 cells, with Newton's method inside the kernel.

Six species form a ring, in which each turns into the next at the rate k c^2. Backward Euler asks
for c = c_old + dt f(c). A thread builds its cell's Jacobian and solves with it, in registers.
"""

import numpy as np
from numba import cuda

from lapackwrap.device import LUPivotSolver

SPECIES, CELLS, DT, ITERATIONS = 6, 100_000, 0.5, 12

solver = LUPivotSolver(size=SPECIES, dtype=np.float64, execution="thread")


@cuda.jit
def step(rates, old, new, info):
    cell = cuda.grid(1)
    if cell >= info.size:
        return
    jacobian = cuda.local.array(solver.a_shape, solver.dtype)
    piv = cuda.local.array(solver.pivot_size, np.int32)
    change = cuda.local.array(SPECIES, solver.dtype)
    c = cuda.local.array(SPECIES, solver.dtype)
    for i in range(SPECIES):
        c[i] = old[i, cell]

    for _ in range(ITERATIONS):
        for i in range(SPECIES):
            change[i] = old[i, cell] - c[i]
            for j in range(SPECIES):
                jacobian[i, j] = i == j
        for i in range(SPECIES):
            product, speed = (i + 1) % SPECIES, DT * rates[i, cell] * c[i]
            change[i] -= speed * c[i]
            change[product] += speed * c[i]
            jacobian[i, i] += 2 * speed
            jacobian[product, i] -= 2 * speed

        info[cell] = solver.factorize(jacobian, piv)
        solver.solve(jacobian, piv, change)
        for i in range(SPECIES):
            c[i] += change[i]

    for i in range(SPECIES):
        new[i, cell] = c[i]


def main() -> None:
    rng = np.random.default_rng(0)
    rates, old = 10 ** rng.uniform(-1, 2, (SPECIES, CELLS)), rng.uniform(0.1, 1, (SPECIES, CELLS))
    new, info = cuda.device_array_like(old), cuda.device_array(CELLS, np.int32)
    blocks = (CELLS + solver.block_dim - 1) // solver.block_dim
    step[blocks, solver.block_dim](cuda.to_device(rates), cuda.to_device(old), new, info)

    c = new.copy_to_host()
    flow = DT * rates * c**2
    print("failed:", np.count_nonzero(info.copy_to_host()))
    print("largest residual:", np.abs(c - old + flow - np.roll(flow, 1, axis=0)).max())


if __name__ == "__main__":
    main()
