"""Runs jobs in child processes, and replaces a child that dies or misses its deadline."""

import os
import signal
import socket
import subprocess
import sys
import threading
from multiprocessing.connection import Connection
from queue import Empty, LifoQueue
from typing import Any

from grpc import StatusCode

from tfconfig_msgs.xla._server.deadline import Deadline
from tfconfig_msgs.xla._server.jobs import Done, Failed, Job
from tfconfig_msgs.xla._server.refusal import Refusal

_MAX_CHILDREN = 4  # More than one starts only when requests overlap.
_MAX_WAITING = 64
MAX_JOBS = _MAX_CHILDREN + _MAX_WAITING
_POLL_SECONDS = 0.05
# Without JAX_ENABLE_X64, jax narrows 64-bit values to 32 bits.
_JAX_SETTINGS = {"JAX_PLATFORMS": "cpu", "JAX_ENABLE_X64": "1"}
_CRASHES = (
    signal.SIGABRT,
    signal.SIGSEGV,
    signal.SIGBUS,
    signal.SIGFPE,
    signal.SIGILL,
    signal.SIGTRAP,
)


class _Child:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # A session of its own, so that Ctrl-C reaches only the server, which then ends it.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.child", str(theirs.fileno())],
                env=os.environ | _JAX_SETTINGS,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._connection: Connection[Any, Any] = Connection(ours.detach())
        self._is_ready = False

    def wait_until_ready(self, deadline: Deadline) -> None:
        if not self._is_ready:
            self._receive(deadline)
            self._is_ready = True

    def run(self, job: Job, deadline: Deadline) -> Done | Failed:
        self._connection.send(job)
        return self._receive(deadline)

    def _receive(self, deadline: Deadline) -> Done | Failed:
        while not self._connection.poll(_POLL_SECONDS):
            deadline.check()
        answer: Done | Failed = self._connection.recv()
        return answer

    def discard(self) -> None:
        with self.process, self._connection:
            self.process.kill()


class Workers:
    def __init__(self) -> None:
        # Last in, first out: the child that was just used has the executables compiled.
        # None stands for a child that is not started yet.
        self._idle: LifoQueue[_Child | None] = LifoQueue()
        for _ in range(_MAX_CHILDREN):
            self._idle.put(None)
        self._places = threading.Semaphore(MAX_JOBS)
        self._alive: set[_Child] = set()
        self._lock = threading.Lock()
        self._closed = False

    def start(self, deadline: Deadline) -> None:
        """Waits for the first child, so that a broken jax is reported at start-up."""
        self._idle.put(self._ready_child(deadline))

    def run(self, job: Job, deadline: Deadline) -> Done:
        if not self._places.acquire(blocking=False):
            details = f"{_MAX_WAITING} calls already wait for a process; try again later"
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, details)
        try:
            return self._run(job, deadline)
        finally:
            self._places.release()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            children = list(self._alive)
        for child in children:
            child.process.kill()
            child.process.wait()

    def _run(self, job: Job, deadline: Deadline) -> Done:
        child = self._ready_child(deadline)
        try:
            answer = child.run(job, deadline)
        except BaseException as error:
            self._retire(child)
            if isinstance(error, EOFError | OSError):
                raise _death_of(child) from None
            raise
        self._idle.put(child)
        if isinstance(answer, Failed):
            if answer.out_of_memory:
                raise Refusal(StatusCode.RESOURCE_EXHAUSTED, answer.details)
            raise Refusal(StatusCode.INVALID_ARGUMENT, answer.details)
        return answer

    def _ready_child(self, deadline: Deadline) -> _Child:
        child = self._take(deadline)
        try:
            child.wait_until_ready(deadline)
        except Refusal:  # It is only slow to start, and will serve a later request.
            self._idle.put(child)
            raise
        except (EOFError, OSError):
            self._retire(child)
            raise Refusal(StatusCode.UNAVAILABLE, "jax did not start") from None
        return child

    def _take(self, deadline: Deadline) -> _Child:
        while True:
            deadline.check()
            try:
                child = self._idle.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if child is None:
                return self._spawn()
            if child.process.poll() is None:
                return child
            self._retire(child)  # Killed while idle, which is no fault of this request.

    def _spawn(self) -> _Child:
        with self._lock:
            try:
                if self._closed:
                    raise OSError("the server is stopping")
                child = _Child()
            except OSError as error:
                self._idle.put(None)
                raise Refusal(StatusCode.UNAVAILABLE, str(error)) from None
            self._alive.add(child)
            return child

    def _retire(self, child: _Child) -> None:
        child.discard()
        with self._lock:
            self._alive.discard(child)
        self._idle.put(None)


def _death_of(child: _Child) -> Refusal:
    status = child.process.returncode
    if -status in _CRASHES:
        details = "jaxlib aborted on this computation; is it malformed?"
        return Refusal(StatusCode.INVALID_ARGUMENT, details)
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    details = f"the process that ran this {how}, from outside or for lack of memory; try again"
    return Refusal(StatusCode.UNAVAILABLE, details)
