"""Trains under the profiler, and leaves a log directory for each run in the working directory."""

import time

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


def planted_loader():
    time.sleep(0.3)
    return jnp.ones((4, 8))


def profile(logs, weights, batch_of):
    jax.block_until_ready(train(weights, batch_of(-1)))
    with jax.profiler.trace(logs):
        for n in range(6):
            x = batch_of(n)
            with jax.profiler.StepTraceAnnotation("train", step_num=n):
                weights = jax.block_until_ready(train(weights, x))


if __name__ == "__main__":
    weights = {name: jnp.full(shape, 0.001) for name, shape in SHAPES.items()}
    x, growing = jnp.ones((1024, 8)), [jnp.ones((size, 8)) for size in range(5, 12)]
    profile("logs", weights, lambda n: x)
    profile("loader", weights, lambda n: planted_loader())
    profile("shapes", weights, growing.__getitem__)
