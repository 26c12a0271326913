"""Trains under the profiler, and leaves a log directory for each run in the working directory."""

import itertools
import time

import numpy as np
import tensorflow as tf

BATCH = 512
INPUT_SECONDS = 1.5  # Several times the work of a step, even on a busy machine.


def model():
    """One layer has a hundred times the weights of the others together."""
    widths = {"first": 1024, "planted": 1024, "last": 1}
    layers = [tf.keras.layers.Dense(width, name=name) for name, width in widths.items()]
    return tf.keras.Sequential([tf.keras.Input([8]), *layers])


def batches():
    batch = np.ones((BATCH, 8), np.float32), np.ones((BATCH, 1), np.float32)
    return tf.data.Dataset.from_tensors(batch).repeat(16)


def slow_input(x, y):
    reads = itertools.count()

    def read():
        if next(reads) >= 8:  # From the batch before the first that `fit` profiles.
            time.sleep(INPUT_SECONDS)
        return 0.0

    return x + tf.reshape(tf.py_function(read, [], tf.float32, name="planted_read"), []), y


class SlowCallback(tf.keras.callbacks.Callback):
    def on_train_batch_end(self, batch, logs=None):
        if 9 <= batch < 15:
            with tf.profiler.experimental.Trace("planted_upload"):
                time.sleep(INPUT_SECONDS)


def fit(logs, dataset, *callbacks):
    network = model()
    network.compile("sgd", "mse")
    callback = tf.keras.callbacks.TensorBoard(logs, profile_batch=(10, 15))
    network.fit(dataset, callbacks=[callback, *callbacks], verbose=0)


def loop(logs):
    network, dataset = model(), iter(batches())
    optimizer = tf.keras.optimizers.SGD()

    @tf.function
    def train(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((network(x) - y) ** 2)
        weights = network.trainable_weights
        # AutoGraph's zip has no `strict` in 2.12.
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))  # noqa: B905

    train(*next(dataset))
    with tf.profiler.experimental.Profile(logs):
        for n in range(6):
            with tf.profiler.experimental.Trace("train", step_num=n, _r=1):
                train(*next(dataset))


def retracing(logs):
    @tf.function
    def planted_decay(x, rate):
        for _ in range(20):
            x = tf.tanh(x) * rate
        return x

    with tf.profiler.experimental.Profile(logs):
        for n in range(5):
            with tf.profiler.experimental.Trace("train", _r=1):
                planted_decay(tf.ones(8), 0.9**n)


if __name__ == "__main__":
    fit("fit", batches())
    fit("slow_input", batches().map(slow_input))
    fit("slow_callback", batches(), SlowCallback())
    loop("loop")
    retracing("retracing")
