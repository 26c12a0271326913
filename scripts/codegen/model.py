"""The plain model: every name and kind is settled here, before any output is written."""

from dataclasses import dataclass
from enum import Enum, auto

from google.protobuf.descriptor_pb2 import FileDescriptorProto


@dataclass(frozen=True, order=True)
class Type:
    """A Python type, such as `int`, `GPUOptions.Experimental` or `DataType.ValueType`."""

    name: str
    module: str = ""  # The stem of its module. Empty for a builtin.
    is_message: bool = False


class Shape(Enum):
    """What a lens makes of its field's type `T`."""

    PLAIN = auto()  # T
    MAYBE = auto()  # T | None
    ELEMENT = auto()  # T, at an index that can be past the end
    LIST = auto()  # list[T]
    TUPLE = auto()  # tuple[T, ...]
    DICT = auto()  # dict[key, T]


@dataclass(frozen=True)
class Focus:
    """The type of what a lens reaches."""

    shape: Shape
    element: Type
    key: Type | None = None


@dataclass(frozen=True)
class FieldLens:
    name: str
    focus: Focus
    field: str  # Its full name.
    comment: str


@dataclass(frozen=True)
class MessageModel:
    type: Type
    lenses: tuple[FieldLens, ...]


@dataclass(frozen=True)
class Method:
    name: str
    request: Type
    response: Type
    comment: str


@dataclass(frozen=True)
class Service:
    full_name: str
    methods: tuple[Method, ...]


@dataclass(frozen=True)
class Module:
    """One .proto file, and so one `pb` module and one `fields` module."""

    stem: str
    file: FileDescriptorProto | None  # None where only moved names are left of the file.
    # Files of the same stem that hold only an `import public` of `file`.
    forwarding_files: tuple[FileDescriptorProto, ...]
    imports: tuple[str, ...]  # The stems of the files that `file` imports.
    reexports: tuple[Type, ...]  # Top-level names that moved away, or are publicly imported.
    messages: tuple[MessageModel, ...]  # Defined here, nested ones too.
    lens_owners: tuple[MessageModel, ...]  # Those, and the messages that moved away.
    services: tuple[Service, ...]


@dataclass(frozen=True)
class Package:
    """The modules that share a descriptor pool, each after its imports."""

    name: str
    modules: tuple[Module, ...]

    @property
    def directory(self) -> str:
        return self.name.replace(".", "/")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str  # `tensor` or an attr's type, or `list(...)` of one.
    default: str | None  # As Python source.


@dataclass(frozen=True)
class Builder:
    """The function that adds one TPU op."""

    name: str
    op: str
    doc: str
    removed: bool
    parameters: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]


@dataclass(frozen=True)
class TpuOps:
    builders: tuple[Builder, ...]
    op_list: bytes  # Their OpDefs, serialized.
