"""Renders the stubs of the `pb` modules, through mypy-protobuf."""

import re

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse
from mypy_protobuf.main import Descriptors, GRPCType, generate_mypy_grpc_stubs, generate_mypy_stubs

from codegen.model import Module, Package
from codegen.render_lenses import pb_import
from codegen.source import Files, python_file

_OPTIONS = {
    "quiet": True,
    "readable_stubs": False,
    "relax_strict_optional_primitives": False,
    "use_default_deprecation_warnings": False,
    # Otherwise a servicer that overrides only some methods is abstract.
    "generate_concrete_servicer_stubs": True,
}
# Constants that grpc's own plugin defines and render_services.py does not.
_GRPC_VERSIONS = re.compile(r"(?:GRPC_\w*VERSION: str\n)+")
_METHOD_NAMES = '''FULL_METHOD_NAMES: _abc.Mapping[str, str]
"""The path under which gRPC calls each method, by the method's name."""
'''
_MYPY_PROTOBUF_HEADER = re.compile(r'\A""".*?"""\n\n', re.DOTALL)
_MESSAGE_DESCRIPTOR = re.compile(r"^( +)DESCRIPTOR: _descriptor\.Descriptor\n", re.MULTILINE)
# `message & update` runs `Update.__rand__`. The stubs declare `__and__` on each message instead, so
# that the result has the message's type even where the update fits several types.
_WITH_AND_METHOD = r"\g<0>\1def __and__(self, update: _Update[_Self], /) -> _Self: ...\n"
_ALIAS = re.compile(r"\bGlobal___(?P<name>\w+)")
_ALIAS_DEFINITION = re.compile(r"^Global___.*\n", re.MULTILINE)
_MEMBER = re.compile(r"^ +(?:class |def )?(\w+)[:(]", re.MULTILINE)
_AND_IMPORTS = [
    "from tfconfig_msgs.lens import Update as _Update",
    "from typing_extensions import Self as _Self",
]


def render_message_stubs(package: Package) -> Files:
    response = CodeGeneratorResponse()
    descriptors = Descriptors(_request(package))
    generate_mypy_stubs(descriptors, response, **_OPTIONS)
    generate_mypy_grpc_stubs(descriptors, response, **_OPTIONS, grpc_type=GRPCType.BOTH)
    bodies = {file.name: _MYPY_PROTOBUF_HEADER.sub("", file.content) for file in response.file}
    files = {}
    for module in package.modules:
        path = f"{package.directory}/pb/{module.stem}_pb2.pyi"
        body, message_count = _MESSAGE_DESCRIPTOR.subn(_WITH_AND_METHOD, bodies.get(path, ""))
        imports = [
            f"from {package.name}.pb.{found.module}_pb2 import {found.name} as {found.name}"
            for found in module.reexports
        ]
        and_imports = _AND_IMPORTS if message_count else []
        body = _without_aliases(body, package, module)
        files[path] = python_file(imports, and_imports, body.splitlines())
        if module.services:
            path = path.replace("_pb2.pyi", "_pb2_grpc.pyi")
            # render_services.py defines the asynchronous stub too, so a program can name it.
            body = bodies[path].replace("@_typing.type_check_only\n", "")
            files[path] = python_file([_GRPC_VERSIONS.sub(_METHOD_NAMES, body).rstrip()])
    return files


def _without_aliases(body: str, package: Package, module: Module) -> str:
    """mypy-protobuf refers to a top-level type by an alias, through which jedi completes nothing.

    The alias serves where a member has the type's name. There the module's own name serves too.
    """
    members = set(_MEMBER.findall(body))
    own_module = f"_{module.stem}_pb2"

    def reference(alias: re.Match[str]) -> str:
        return f"{own_module}.{alias['name']}" if alias["name"] in members else alias["name"]

    body = _ALIAS.sub(reference, _ALIAS_DEFINITION.sub("", body))
    if re.search(rf"\b{own_module}\.", body):
        return f"{pb_import(package, module.stem)}\n{body}"
    return body


def _request(package: Package) -> CodeGeneratorRequest:
    """The files under the names of their modules, from which mypy-protobuf makes its imports."""
    request = CodeGeneratorRequest()
    for module in package.modules:
        if module.file is not None:
            file = request.proto_file.add()
            file.CopyFrom(module.file)
            file.name = f"{package.directory}/pb/{module.stem}.proto"
            file.ClearField("public_dependency")
            if not module.services:
                file.ClearField("service")
            request.file_to_generate.append(file.name)
    return request
