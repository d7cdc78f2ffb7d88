"""Recovers the users behind a table of ratings, a third of which are known."""

import als
import numpy as np

USERS, ITEMS, RANK, RIDGE = 2000, 200, 6, 1e-9

rng = np.random.default_rng(0)
users, items = rng.normal(size=(USERS, RANK)), rng.normal(size=(ITEMS, RANK))
known = rng.random((USERS, ITEMS)) < 1 / 3
table = users @ items.T * known

starts = np.concatenate([[0], known.sum(axis=1).cumsum()])
fitted = als.fit_users(starts, known.nonzero()[1].copy(), table[known], items, RIDGE)
print(f"error in prange: {abs(fitted - users).max():.1e}")

grams = (known[:, None, :] * items.T) @ items + RIDGE * np.eye(RANK)
fitted = als.solve_stored(grams, (table @ items)[..., None])[..., 0]
print(f"error in one batch: {abs(fitted - users).max():.1e}")
