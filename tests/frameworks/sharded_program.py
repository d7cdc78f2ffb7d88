"""Shards a batch over four CPU devices, which JAX makes only before its first use."""

import re

import jax
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P
from numpy.testing import assert_allclose

from lapackwrap import LinAlgError, accelerate, linalg

jax.config.update("jax_num_cpu_devices", 4)
jax.config.update("jax_enable_x64", True)

A = np.random.default_rng(0).standard_normal((16, 3, 3))
B = np.arange(3.0)


def function(a, b):
    return linalg.solve(a, b) + linalg.svdvals(a) + linalg.expm(a)[..., 0]


def gradient(a, b):
    return jax.grad(lambda *x: function(*x).sum(), (0, 1))(a, b)


VALUES, GRADIENTS = function(A, B), jax.jit(gradient)(A, B)

for kind in (AxisType.Auto, AxisType.Explicit):
    mesh = jax.make_mesh((4,), ("batch",), axis_types=(kind,))
    with jax.set_mesh(mesh):
        along_batch = NamedSharding(mesh, P("batch"))
        a = jax.device_put(A, along_batch)
        mapped = jax.shard_map(function, in_specs=(P("batch"), P()), out_specs=P("batch"))
        for values in (linalg.inv(a), jax.jit(function)(a, B), jax.jit(mapped)(a, B)):
            assert values.sharding.is_equivalent_to(along_batch, values.ndim)
            assert_allclose(values, VALUES if values.ndim == 2 else np.linalg.inv(A))

        compiled = jax.jit(gradient).lower(a, B).compile()
        assert not re.search("all-gather|all-to-all|collective-permute", compiled.as_text())
        assert "f64[16," not in compiled.as_text()
        of_mapped = jax.jit(jax.grad(lambda *x, f=mapped: f(*x).sum(), (0, 1)))
        for gradients in (compiled(a, B), of_mapped(a, B)):
            for found, expected in zip(gradients, GRADIENTS, strict=True):
                assert_allclose(found, expected)

        split_rows = jax.device_put(np.kron(A, np.eye(4)), NamedSharding(mesh, P(None, "batch")))
        assert_allclose(linalg.det(split_rows), np.linalg.det(A) ** 4)
        with pytest.raises(LinAlgError, match=r"1 of 16 matrices, at \[5\]"):
            linalg.inv(jax.device_put(A * (np.arange(16) != 5)[:, None, None], along_batch))

        theirs = jax.numpy.linalg.eigvalsh
        with accelerate("jax", force=True) as acceleration:
            compiled = jax.jit(theirs).lower(a).compile()
            of_shards = jax.shard_map(theirs, in_specs=P("batch"), out_specs=P("batch"))
            for values in (compiled(a), jax.jit(of_shards)(a)):
                assert_allclose(values, np.linalg.eigvalsh(A + A.mT) / 2)
        assert "all-gather" not in compiled.as_text()
        assert [row.taken for row in acceleration.report()] == [2]
