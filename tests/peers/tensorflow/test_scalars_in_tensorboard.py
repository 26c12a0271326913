"""A fresh log folder, against what a real TensorBoard server on loopback shows of it."""

import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import tensorflow as tf

from support import PINNED_TENSORFLOW
from support.events import shown
from tfconfig_msgs import events

v1 = tf.compat.v1


def write_logs(logs):
    for number, steps in enumerate([range(6), range(3, 5)]):  # The run goes back to a checkpoint.
        writer = tf.summary.create_file_writer(str(logs / "resumed"), filename_suffix=f".{number}")
        with writer.as_default():
            for step in steps:
                tf.summary.scalar("loss", number + 1 / (step + 1), step)
                tf.summary.scalar(f"part {number}", step, step)
                tf.summary.scalar("no step", step, 0)
                tf.summary.text("words", "2.5", step)
                tf.summary.write("no plugin", tf.constant(1.0), step)
        writer.close()
    for folder in logs, logs / "deep/.hidden":
        with tf.Graph().as_default(), v1.summary.FileWriter(str(folder)) as old:
            for step in 0, 2, 1, 5:
                old.add_summary(v1.Summary(value=[{"tag": "loss", "simple_value": step / 3}]), step)
    (cut,) = (logs / "deep/.hidden").iterdir()
    cut.write_bytes(cut.read_bytes()[:-3])


def on_the_server(port):
    def get(path, **query):
        url = f"http://127.0.0.1:{port}/data/plugin/scalars/{path}?{urlencode(query)}"
        with build_opener(ProxyHandler({})).open(url, timeout=10) as reply:
            return json.load(reply)

    return {
        run: {
            tag: [[step, str(value)] for _, step, value in get("scalars", run=run, tag=tag)]
            for tag in tags
        }
        for run, tags in get("tags").items()
    }


@pytest.mark.skipif(tf.__version__ != PINNED_TENSORFLOW, reason="one TensorBoard is enough")
def test_the_server_shows_those_not_superseded(tmp_path):
    write_logs(tmp_path)
    table = events.scalars(tmp_path)
    assert (len(table["value"]), sum(table["superseded"])) == (3 * 8 + 4 + 3, 3 + 7 + 1 + 1)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = (
        "--logdir",
        tmp_path,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--load_fast",
        "true",
    )
    with subprocess.Popen([sys.executable, "-m", "tensorboard.main", *options]) as server:
        try:
            # The server answers before it has read all files, so its answer must also last.
            answers, deadline = [None], time.monotonic() + 120
            while answers[-3:] != [shown(table)] * 3 and time.monotonic() < deadline:
                time.sleep(0.5)
                with suppress(OSError):
                    answers.append(on_the_server(port))
        finally:
            server.terminate()
    assert answers[-1] == shown(table)
