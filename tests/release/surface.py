"""Lists all that programs may rely on, a fact a line. Run it to add what is new to the snapshot."""

import dataclasses
import gzip
import inspect
import json
from contextlib import suppress
from importlib import import_module

import typer
from google.protobuf.message import Message

import tfconfig_msgs
from support import DATA, tfmsgs
from tfconfig_msgs import xla
from tfconfig_msgs.checks._rules import RULES
from tfconfig_msgs.cli._app import COMMANDS, app_with
from tfconfig_msgs.codec._formats import FORMATS
from tfconfig_msgs.codec._internal import message_class

SNAPSHOT = DATA / "public-surface.txt"
PARTS = [
    "lens",
    "compare",
    "interop",
    "codec",
    "checks",
    "features",
    "records",
    "tensors",
    "checkpoints",
    "models",
    "events",
    "steps",
    "memory",
    "tpu",
    "tpu.ops",
    "xla",
    "xla.pb",
    "cli",
    "pb",
    "fields",
]
STEP = DATA / "steps/tf2.22-mlp.pb"
_LOG = (
    gzip.decompress((DATA / "memory/keras/tf2.22-log-leak-bfc.log.gz").read_bytes()).decode()
    + (DATA / "memory/small/oom_dump_bytes.log").read_text()
    + "__LOG_MEMORY__ MemoryLogRawAllocation { step_id: 1 allocation_id: 1 num_bytes: 1 }"
)
PROFILE = DATA / "profiles/tf2.22-stall.xplane.pb"
# Arguments and standard input. Between them, the reports have a row in every list of records.
REPORTS = [
    (["check", "-"], "intra_op_parallelism_threads: -1"),
    (["diff", "--type", "RunMetadata", "-", STEP], ""),
    (["steps", STEP, "--against", DATA / "steps/tf2.12-mlp.pb", "--critical-path", "--by", "node"], ""),
    (["steps", PROFILE, "--against", DATA / "profiles/tf2.12-stall.xplane.pb"], ""),
    (["memory", "-"], _LOG),
    (["inspect", DATA / "messages/empty.tfrecord"], ""),
    (["inspect", "--type", "ConfigProto", "-"], ""),
    (["inspect", DATA / "events/logs"], ""),
    (["scalars", DATA / "events/logs"], ""),
    (["diff", DATA / "checkpoints/scorer/1", DATA / "checkpoints/scorer/2"], ""),
]  # fmt: skip
_KEYED_BY_NAME = {"allocators", "peak_by_kernel", "peak_bytes", "in_use_bytes", "by_kernel", "by_node", "outside_us", "compiled", "host_work", "rises", "values"}  # fmt: skip


def public_objects():
    for part in "", *PARTS, *(f"fields.{name}" for name in tfconfig_msgs.fields.__all__):
        module = import_module(f"tfconfig_msgs.{part}".rstrip("."))
        for name in module.__all__:
            value = getattr(module, name)
            yield f"{part}.{name}".lstrip("."), value
            if inspect.isclass(value) and not issubclass(value, Message):
                for member, method in vars(value).items():
                    if member[0] != "_" and (
                        inspect.isfunction(method) or isinstance(method, property)
                    ):
                        yield f"{part}.{name}.{member}".lstrip("."), method


def python_facts():
    for name, value in public_objects():
        yield name
        if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
            yield from (f"{name}.{field}" for field in value.__annotations__ if field[0] != "_")
        elif inspect.isfunction(value) or name in ("tpu.Graph", "xla.Client"):
            for position, p in enumerate(inspect.signature(value).parameters.values()):
                place = "keyword" if p.kind is p.KEYWORD_ONLY else position
                yield f"{name}({place}: {p.replace(annotation=p.empty)})"


def command_facts():
    for name, command in typer.main.get_command(app_with(COMMANDS)).commands.items():
        yield f"tfmsgs {name}"
        yield from (
            f"tfmsgs {name} {flag}" for p in command.params for flag in p.opts if flag[0] == "-"
        )
    for (name, *arguments), text in REPORTS:
        report = tfmsgs(name, "--json", *arguments, input=text).out
        yield from _keys(f"tfmsgs {name} --json: ", json.loads(report))


def type_names():
    for module in tfconfig_msgs.pb.__all__:
        for message in getattr(tfconfig_msgs.pb, module).DESCRIPTOR.message_types_by_name.values():
            with suppress(ValueError):
                yield f"--type {message.name}: {message_class(message.name).DESCRIPTOR.full_name}"


def _keys(path, value, keyed_by_name=False):
    if isinstance(value, list):
        for item in value:
            yield from _keys(f"{path}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'*' if keyed_by_name else key}"
            yield inner
            yield from _keys(inner, item, key in _KEYED_BY_NAME)


def facts():
    found = {
        *python_facts(),
        *command_facts(),
        *type_names(),
        *(f"rpc {m}" for m in xla.FULL_METHOD_NAMES.values()),
    }
    return found | {f"rule {rule.name}" for rule in RULES} | {f"format {name}" for name in FORMATS}


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(sorted(facts() | set(SNAPSHOT.read_text().splitlines()))) + "\n")
