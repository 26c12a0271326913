"""Profiles built by hand, for the tests of their traces. Times are in microseconds."""

from tfconfig_msgs.pb.xplane_pb2 import XPlane, XSpace

HOST, GPU = "/host:CPU", "/device:GPU:0"
COMPUTE, COPIES = "Stream #13(Compute)", "Stream #14(MemcpyH2D)"


def event(name, start, duration, **stats):
    return name, start, duration, stats


def launch(id, start, duration):
    return event(f"launch{id}", start, duration, correlation_id=id)


def kernel(id, node, start, duration):
    owner = f"{node}:MatMul"
    return event("sgemm", start, duration, correlation_id=id, tf_op=owner, kernel_details="regs:32")


def plane(name, lines, origin=0):
    """Each line counts from `origin`."""
    built, names, stat_names = XPlane(name=name), {}, {}
    for line_id, (thread, events) in enumerate(lines.items(), 1):
        line = built.lines.add(id=line_id, name=thread, timestamp_ns=origin * 1000)
        for event_name, start, duration, stats in events:
            added = line.events.add(
                metadata_id=names.setdefault(event_name, len(names) + 1),
                offset_ps=round((start - origin) * 10**6),
                duration_ps=round(duration * 10**6),
            )
            for key, value in stats.items():
                field = "str_value" if isinstance(value, str) else "int64_value"
                id = stat_names.setdefault(key, len(stat_names) + 1)
                added.stats.add(metadata_id=id, **{field: value})
    for table, ids in (built.event_metadata, names), (built.stat_metadata, stat_names):
        for text, id in ids.items():
            table[id].id, table[id].name = id, text
    return built


def write(folder, planes, host="a", epoch=None):
    space = XSpace(planes=planes, hostnames=[host])
    if epoch is not None:
        environment = space.planes.add(name="Task Environment")
        environment.stat_metadata[1].name = "profile_start_time"
        environment.stats.add(metadata_id=1, uint64_value=1_700_000_000 * 10**9 + epoch * 1000)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{host}.xplane.pb").write_bytes(space.SerializeToString())
    return folder


def two_gpu_steps():
    """The first step's last kernel runs in the second, and one kernel is launched between them."""
    host = {
        "python": [
            event("train", 100, 100, step_num=7),
            event("IteratorGetNextOp::DoCompute", 101, 8),
            event("train", 300, 100, step_num=8),
        ],
        "tf_Compute/1": [
            event("MemoryAllocation", 110, 0, allocator_name="GPU_0_bfc", bytes_allocated=4096),
            launch(1, 110, 4),
            event("dense:MatMul", 120, 30),
            launch(2, 122, 4),
            launch(3, 130, 4),
            event("cuStreamSynchronize", 160, 20, correlation_id=9),
            launch(4, 250, 4),
            event("MemoryDeallocation", 260, 0, allocator_name="GPU_0_bfc", bytes_allocated=1024),
        ],
        "tf_Compute/2": [event("head:MatMul", 310, 20.5), launch(5, 312, 4)],
    }
    device = {
        COMPUTE: [
            kernel(2, "dense", 140, 170),
            kernel(3, "dense", 310, 10),
            kernel(4, "summary", 320, 5),
            kernel(5, "head", 325, 100.25),
            kernel(6, "unlaunched", 430, 5),
        ],
        COPIES: [event("MemcpyH2D", 115, 20, correlation_id=1, memcpy_details="size:4096")],
        "TensorFlow Ops": [event("dense:MatMul", 140, 180)],
    }
    return [plane(HOST, host, origin=50), plane(GPU, device, origin=90)]


# Of those steps: process, thread, node, start, duration, and the number of the step, from 1.
SLICES = [
    (HOST, "python", "IteratorGetNextOp::DoCompute", 101, 8, None),
    (HOST, "tf_Compute/1", "launch1", 110, 4, None),
    (HOST, "tf_Compute/1", "dense", 120, 30, 1),
    (HOST, "tf_Compute/1", "launch2", 122, 4, None),
    (HOST, "tf_Compute/1", "launch3", 130, 4, None),
    (HOST, "tf_Compute/1", "launch4", 250, 4, None),
    (HOST, "tf_Compute/2", "head", 310, 20.5, 2),
    (HOST, "tf_Compute/2", "launch5", 312, 4, None),
    (GPU, COMPUTE, "dense", 140, 170, 1),
    (GPU, COMPUTE, "dense", 310, 10, 1),
    (GPU, COMPUTE, "summary", 320, 5, None),
    (GPU, COMPUTE, "head", 325, 100.25, 2),
    (GPU, COMPUTE, "unlaunched", 430, 5, None),
    (GPU, COPIES, "MemcpyH2D", 115, 20, 1),
    ("Steps", "steps", "train 7", 100, 100, 1),
    ("Steps", "steps", "train 8", 300, 100, 2),
]
# The node and the start of each end.
ARROWS = [
    ("launch1", 110, "MemcpyH2D", 115),
    ("launch2", 122, "dense", 140),
    ("launch3", 130, "dense", 310),
    ("launch4", 250, "summary", 320),
    ("launch5", 312, "head", 325),
]


def crowded_launches():
    """At the time of each arrow's end, there is another slice that a viewer could take for it."""
    host = [
        event("a:MatMul", 0, 40),
        launch(1, 1, 10),
        launch(2, 4, 4),
        launch(3, 12, 0),
        launch(4, 12, 0),
        launch(5, 12, 4),
        launch(6, 20, 10),
        event("b:Relu", 22, 6),
        launch(7, 35, 5),
        event("c:Relu", 35, 5),
    ]
    device = [
        kernel(1, "k1", 50, 20),
        kernel(2, "k2", 50, 5),
        kernel(3, "k3", 70, 0),
        kernel(4, "k4", 70, 0),
        kernel(5, "k5", 70, 10),
        kernel(6, "k6", 79, 10),
        kernel(7, "k7", 90, 1),
        kernel(7, "k7", 91, 1),
    ]
    return [plane(HOST, {"python": host}), plane(GPU, {COMPUTE: device})]


CROWDED_ARROWS = [
    ("launch1", 1, "k1", 50),
    ("launch2", 4, "k2", 50),
    ("launch3", 12, "k3", 70),
    ("launch4", 12, "k4", 70),
    ("launch5", 12, "k5", 70),
    ("launch6", 20, "k6", 79),
    ("launch7", 35, "k7", 90),
    ("launch7", 35, "k7", 91),
]


def prompt_kernels():
    """Two start before their launch returns. The GPU's clock puts a third before its launch."""
    host = [launch(1, 10, 40), launch(2, 100, 4), launch(3, 200, 4)]
    device = [kernel(1, "k1", 12, 3), kernel(2, "k2", 100, 3), kernel(3, "k3", 198, 3)]
    return [plane(HOST, {"python": host}), plane(GPU, {COMPUTE: device})]


PROMPT_ARROWS = [("launch1", 10, "k1", 12), ("launch2", 100, "k2", 100)]
