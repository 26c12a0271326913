import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from queue import Queue

import ml_dtypes
import numpy as np
import pytest
from google.protobuf import json_format
from grpc import StatusCode

from support import IS_WINDOWS, ROOT, hlo, in_new_process, program, run
from support.xla_session import Session, failing
from tfconfig_msgs import xla
from tfconfig_msgs.xla.pb import xla_pb2 as pb

pytestmark = pytest.mark.skipif(not find_spec("jax"), reason="needs the [xla-server] extra")
if IS_WINDOWS:
    pytest.skip(
        "Windows has no SIGKILL and no ps, by which children are tested", allow_module_level=True
    )
X = np.float32([[1, 2, 3], [4, 5, 6]])


def column_major(value):
    shape = hlo.shape(value)
    shape.layout.minor_to_major.reverse()
    return shape


@pytest.mark.parametrize(
    "dtype", [np.float32, np.float64, np.int64, np.uint8, np.complex64, ml_dtypes.bfloat16]
)
def test_the_client_computes(s, dtype):
    x = X.astype(dtype)
    result = s.client.run(hlo.twice_x_plus_y(x).SerializeToString(), x, x)
    assert (result.dtype, result.tolist()) == (dtype, (3 * X).tolist())


def test_64_bits_are_not_narrowed(s):
    assert s.client.run(hlo.twice_x_plus_y(np.int64(0)), 2**60, 1) == 2**61 + 1


def test_tuple_parameters_and_results(s):
    pair, m = (X, np.int32(7)), hlo.entry()
    parameter = m.add("parameter", pair)
    number = m.add("get-tuple-element", pair[1], parameter, tuple_index=1)
    m.add("tuple", (pair[1], pair, ()), number, parameter, m.add("tuple", ()))
    seven, (matrix, again), empty = s.client.run(m.proto, pair)
    assert (seven, matrix.tolist(), again, empty) == (7, X.tolist(), 7, ())

    handle = s.send(pair)
    for parts in (
        s.stub.DeconstructTuple(pb.DeconstructTupleRequest(tuple_handle=handle)).element_handles,
        s.stub.Unpack(pb.UnpackRequest(data=handle)).tied_data,
    ):
        assert [s.fetch(part).tolist() for part in parts] == [X.tolist(), 7]
    with failing(StatusCode.INVALID_ARGUMENT, "not a tuple"):
        s.stub.Unpack(pb.UnpackRequest(data=parts[0]))


def test_layouts(s):
    handle = s.send(X)
    assert s.stub.GetShape(pb.GetShapeRequest(data=handle)).shape == hlo.shape(X)
    request = pb.TransferToClientRequest(data=handle, shape_with_layout=column_major(X))
    assert s.stub.TransferToClient(request).literal.f32s == [1, 4, 2, 5, 3, 6]
    assert s.client.run(hlo.twice_x_plus_y(column_major(X)), X, X).tolist() == (3 * X).tolist()


def test_an_aliased_argument_is_not_changed(s):
    module = hlo.twice_x_plus_y(X)
    module.input_output_alias.entries.add(parameter_number=0, kind=1)
    handle = s.send(X)
    assert s.fetch(s.execute(s.compile(module), handle, handle)).tolist() == (3 * X).tolist()
    assert s.fetch(handle).tolist() == X.tolist()


def test_graph_methods(s):
    handle, module = s.send(X), hlo.twice_x_plus_y(X)
    devices = s.stub.GetDeviceHandles(pb.GetDeviceHandlesRequest(device_count=1)).device_handles
    graphs = [
        {
            "computation": module,
            "arguments": [handle, y],
            "execution_options": {"device_handles": devices},
        }
        for y in (handle, s.send(-X))
    ]
    responses = s.stub.ExecuteGraphParallel(
        pb.ExecuteGraphParallelRequest(requests=graphs)
    ).responses
    assert [s.fetch(response.output).tolist() for response in responses] == [
        (3 * X).tolist(),
        X.tolist(),
    ]

    constant = hlo.entry()
    constant.add("negate", X, constant.constant(X))
    request = pb.ComputeConstantGraphRequest(
        computation=constant.proto, output_layout={"minor_to_major": [0, 1]}
    )
    assert s.stub.ComputeConstantGraph(request).literal.f32s == [-1, -4, -2, -5, -3, -6]
    with failing(StatusCode.INVALID_ARGUMENT, "takes 2 arguments"):
        s.stub.ComputeConstantGraph(pb.ComputeConstantGraphRequest(computation=module))

    stats = s.stub.GetComputationGraphStats(
        pb.ComputationGraphStatsRequest(computation=module)
    ).stats
    assert (stats.flop_count, stats.transcendental_count) == (2 * X.size, 0)


def test_unknown_handles(s):
    first, second, executable = s.send(X), s.send(X), s.compile(hlo.twice_x_plus_y(X))
    with failing(StatusCode.NOT_FOUND, "handle 999999"):
        s.stub.Unregister(pb.UnregisterRequest(data=[{"handle": 999999}, first]))
    with failing(StatusCode.NOT_FOUND):
        s.execute(executable, first, second)
    with failing(StatusCode.NOT_FOUND, "executable"):
        s.execute({"handle": second.handle})
    s.stub.ResetDevice(pb.ResetDeviceRequest())
    with failing(StatusCode.NOT_FOUND):
        s.fetch(second)


def test_bad_arguments(s):
    module, outfeed, unknown = hlo.twice_x_plus_y(X), hlo.entry(), hlo.entry()
    outfeed.add("outfeed", X)
    lying = hlo.twice_x_plus_y(X)
    lying.host_program_shape.parameters[0].CopyFrom(hlo.shape(np.int32(X)))
    unknown.add("no-such-opcode" * 9999, X)
    for details, request in {
        "argument 1 is f32[3,2], where f32[2,3]": lambda: s.client.run(module, X, X.T),
        "argument 0 is f64[2,3]": lambda: s.execute(
            s.compile(module), s.send(np.float64(X)), s.send(X)
        ),
        "takes 2 arguments, not 0": lambda: s.execute(s.compile(module)),
        "host_program_shape": lambda: s.compile({}),
        "parameter list": lambda: s.client.run(lying, np.int32(X), X),
        "outfeed": lambda: s.compile(outfeed.proto),
        "no-such-opcode": lambda: s.compile(unknown.proto),
        "one replica": lambda: s.compile(module, execution_options={"num_replicas": 2}),
        "needs 6 numbers": lambda: s.stub.TransferToServer(
            pb.TransferToServerRequest(literal={"shape": hlo.shape(X)})
        ),
    }.items():
        with failing(StatusCode.INVALID_ARGUMENT, details):
            request()


@pytest.mark.parametrize(
    "name",
    [
        "CreateChannelHandle",
        "WaitForExecution",
        "TransferToInfeed",
        "TransferFromOutfeed",
        "LoadData",
    ],
)
def test_the_other_five_give_their_reason(s, name):
    call = getattr(s.stub, name).future(getattr(pb, f"{name}Request")())
    assert call.code() == StatusCode.UNIMPLEMENTED
    assert call.details().lower() in (ROOT / "docs/xla.md").read_text().lower()


def test_limits(s):
    def broadcast(size):
        m, result = hlo.entry(), hlo.shape(np.float32([0]))
        result.dimensions[0] = size
        m.add("broadcast", result, m.constant(np.float32(1)))
        return m.proto

    s.stub.ResetDevice(pb.ResetDeviceRequest())
    six_mib = np.zeros(6 << 20, np.uint8)
    for _ in range(3):  # The client frees what it stores, after a failure too.
        assert not s.client.run(hlo.twice_x_plus_y(six_mib), six_mib, six_mib).any()
        with failing(StatusCode.INVALID_ARGUMENT):
            s.client.run(hlo.twice_x_plus_y(X), six_mib, six_mib)
    for request in (
        lambda: s.send(np.zeros(9 << 20, np.uint8)),
        lambda: s.client.run(broadcast(3 << 20)),
        lambda: s.client.run(broadcast(1 << 40)),
        lambda: s.stub.GetDeviceHandles(pb.GetDeviceHandlesRequest(device_count=2)),
        lambda: [s.send(six_mib) for _ in range(4)],
    ):
        with failing(StatusCode.RESOURCE_EXHAUSTED):
            request()
    s.stub.ResetDevice(pb.ResetDeviceRequest())
    assert s.send(six_mib).handle


def test_handles_outlive_an_abort_a_deadline_and_a_kill(s):
    handle, executable, loop = (
        s.send(X),
        s.compile(hlo.twice_x_plus_y(X)),
        s.compile(hlo.loop_while_true()),
    )

    def still_works():
        return s.fetch(s.execute(executable, handle, handle)).tolist() == (3 * X).tolist()

    with failing(StatusCode.INVALID_ARGUMENT, "aborted"):
        s.compile(hlo.element_of_no_tuple())
    assert still_works()
    with failing(StatusCode.DEADLINE_EXCEEDED):
        s.execute(loop, s.send(True), timeout=1)
    assert still_works()
    assert not s.fetch(s.execute(loop, s.send(False)))
    for child in s.children():
        os.kill(child, signal.SIGKILL)
    time.sleep(0.5)
    assert still_works()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_child_that_is_killed_at_work_is_not_the_modules_fault(s, number):
    loop = s.compile(hlo.loop_while_true())
    endless = s.stub.Execute.future(pb.ExecuteRequest(handle=loop, arguments=[s.send(True)]))
    time.sleep(0.5)
    for child in s.children():
        os.kill(child, number)
    with failing(StatusCode.UNAVAILABLE, f"killed by signal {number.value}"):
        endless.result()
    time.sleep(0.2)  # For the idle ones to end.
    assert not s.fetch(s.execute(loop, s.send(False)))


def test_several_clients_beside_an_endless_loop(s):
    endless = s.stub.Execute.future(
        pb.ExecuteRequest(handle=s.compile(hlo.loop_while_true()), arguments=[s.send(True)])
    )

    def work(n):
        with xla.Client(s.process.address) as client:
            return client.run(hlo.twice_x_plus_y(np.int64(0)), n, 1).item()

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(work, range(32))) == [2 * n + 1 for n in range(32)]
    assert endless.cancel()


def test_waiting_calls_leave_room_for_cheap_ones_and_have_a_limit():
    with hlo.server() as process:
        s = Session(process)
        loop, true = s.compile(hlo.loop_while_true()), s.send(True)
        request = pb.ExecuteRequest(handle=loop, arguments=[true])
        calls, ended = [s.stub.Execute.future(request) for _ in range(4 + 64 + 10)], Queue()
        for call in calls:
            call.add_done_callback(ended.put)
        assert {ended.get(timeout=30).code() for _ in range(10)} == {StatusCode.RESOURCE_EXHAUSTED}
        # The loops last until the server's deadline of a minute.
        assert s.stub.GetShape(pb.GetShapeRequest(data=true), 20).shape == hlo.shape(True)
        assert sum(call.cancel() for call in calls) == 4 + 64
        time.sleep(1)
        assert not s.fetch(s.execute(loop, s.send(False)))


def is_running(pid):
    states = dict(line.split() for line in run("ps", "-A", "-o", "pid=,stat=").splitlines())
    return not states.get(str(pid), "Z").startswith("Z")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_leaves_no_child(number, capfd):
    with hlo.server() as process:
        s = Session(process)
        endless = s.stub.Execute.future(
            pb.ExecuteRequest(handle=s.compile(hlo.loop_while_true()), arguments=[s.send(True)])
        )
        time.sleep(0.5)
        (child,) = s.children()
        process.send_signal(number)
        assert process.wait(30) == (-number if number == signal.SIGKILL else 0)
        assert endless.exception()
    for _ in range(100):
        time.sleep(0.1 * is_running(child))
    assert not is_running(child)
    errors = capfd.readouterr().err
    assert "loopback only" in errors and "Traceback" not in errors


def test_the_servers_own_deadline():
    with (
        hlo.server("--deadline", 2) as process,
        failing(StatusCode.DEADLINE_EXCEEDED, "allows 2 s"),
    ):
        Session(process).client.run(hlo.loop_while_true(), True)


def test_a_port_in_use(s):
    done = in_new_process("xla-serve", "--port", s.process.address.rpartition(":")[2])
    assert (done.returncode, done.out, "port in use" in done.err) == (2, "", True)


def test_grpcurl_gets_right_answers(s):
    def call(method, request):
        proto = [
            "-import-path",
            ROOT / "protos",
            "-proto",
            "tensorflow/compiler/xla/rpc/xla_service.proto",
        ]
        command = [
            program("grpcurl"),
            "-plaintext",
            *proto,
            "-d",
            "@",
            s.process.address,
            f"xla.XlaService/{method}",
        ]
        return json.loads(run(*command, input=json.dumps(request)))

    shape = {"element_type": "F32", "dimensions": [2], "layout": {"minor_to_major": [0]}}
    data = [
        call("TransferToServer", {"literal": {"shape": shape, "f32s": v}})["data"]
        for v in ([1, 2], [10, 20])
    ]
    module = json_format.MessageToDict(hlo.twice_x_plus_y(np.float32([0, 0])))
    handle = call("Compile", {"computation": module, "input_shape_with_layout": [shape, shape]})[
        "handle"
    ]
    output = call("Execute", {"handle": handle, "arguments": data})["output"]
    assert call("TransferToClient", {"data": output})["literal"]["f32s"] == [12, 24]
