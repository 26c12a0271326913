"""Trains under the profiler, and leaves the log directory `logs` in the working directory."""

import jax
import jax.numpy as jnp

# One layer has a hundred times the weights of the others together.
SHAPES = {"first": (8, 1024), "planted": (1024, 1024), "last": (1024, 1)}


def loss(weights, x):
    for name in SHAPES:
        with jax.named_scope(name):
            x = jnp.tanh(x @ weights[name])
    return (x**2).mean()


@jax.jit
def train(weights, x):
    return jax.tree.map(lambda w, g: w - 0.001 * g, weights, jax.grad(loss)(weights, x))


if __name__ == "__main__":
    weights = {name: jnp.full(shape, 0.001) for name, shape in SHAPES.items()}
    x = jnp.ones((1024, 8))
    jax.block_until_ready(train(weights, x))
    with jax.profiler.trace("logs"):
        for n in range(6):
            with jax.profiler.StepTraceAnnotation("train", step_num=n):
                weights = jax.block_until_ready(train(weights, x))
