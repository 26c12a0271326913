"""Functions that JAX lowers, on the server and in JAX itself."""

import numpy as np
import pytest

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax

_NOISE = np.random.default_rng(0).normal(size=(4, 4))
MATRIX = np.float32(_NOISE @ _NOISE.T + np.eye(4))  # Positive definite.
FUNCTIONS = {
    **{
        name: getattr(jnp.linalg, name)
        for name in [
            "cholesky",
            "inv",
            "eigvalsh",
            "eigh",
            "eigvals",
            "svd",
            "qr",
            "det",
            "slogdet",
            "pinv",
            "norm",
        ]
    },
    **{
        name: getattr(jnp, name)
        for name in [
            "sort",
            "argsort",
            "cumsum",
            "tanh",
            "median",
            "var",
            "tril",
            "argmax",
            "isfinite",
            "corrcoef",
        ]
    },
    "solve": lambda a: jnp.linalg.solve(a, a[0]),
    "lstsq": lambda a: jnp.linalg.lstsq(a, a[0])[0],
    "fft": jnp.fft.fft,
    "einsum": lambda a: jnp.einsum("ij,kj->ik", a, a),
    "gather and scatter": lambda a: a.at[jnp.array([3, 0])].add(a[jnp.array([1, 1])]),
    "bfloat16": lambda a: a.astype(jnp.bfloat16) * 3,
    "lu": lax.linalg.lu,
    "triangular_solve": lambda a: lax.linalg.triangular_solve(a, a),
    "conv": lambda a: lax.conv(a[None, None], a[None, None, :2, :2], (1, 1), "SAME"),
    "reduce_window": lambda a: lax.reduce_window(a, -np.inf, lax.max, (2, 2), (2, 2), "VALID"),
    "top_k": lambda a: lax.top_k(a, 2),
    "erf": lax.erf,
    "scan": lambda a: lax.scan(lambda total, row: (total + row, total * row), a[0], a),
    "while_loop": lambda a: lax.while_loop(lambda x: x.max() < 99, lambda x: 2 * x, a),
    "cond": lambda a: lax.cond(a[0, 0] > 0, jnp.sin, jnp.cos, a),
    "random": lambda a: a + jax.random.normal(jax.random.key(1), a.shape),
    "grad": jax.grad(lambda a: jnp.linalg.cholesky(a).sum()),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_server_gives_what_jax_gives(s, name):
    function = jax.jit(FUNCTIONS[name])
    module = function.lower(MATRIX).compiler_ir("hlo").as_serialized_hlo_module_proto()
    results = jax.tree.leaves(s.client.run(module, MATRIX))
    for result, expected in zip(results, jax.tree.leaves(function(MATRIX)), strict=True):
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        assert np.allclose(result, expected, rtol=1e-5, atol=1e-6)


def test_a_pytree_is_passed_as_its_leaves_and_unused_ones_can_be_kept(s):
    tree = {"b": MATRIX[0], "a": MATRIX}
    lowered = jax.jit(lambda tree: -tree["b"], keep_unused=True).lower(tree)
    module = lowered.compiler_ir("hlo").as_serialized_hlo_module_proto()
    assert s.client.run(module, *jax.tree.leaves(tree)).tolist() == (-MATRIX[0]).tolist()
