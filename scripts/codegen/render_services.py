"""Renders each service's stub, servicer and registration.

grpc's own plugin is not used, because its output refuses a grpcio older than the plugin.
"""

from codegen.model import Method, Package, Service, Type
from codegen.render_lenses import pb_import
from codegen.source import Files, docstring, indented, python_file

_EXTRAS = {"tfconfig_msgs": "serving", "tfconfig_msgs.xla": "xla"}  # What installs gRPC.


def render_services(package: Package) -> Files:
    files = {}
    for module in package.modules:
        if module.services:
            methods = [method for service in module.services for method in service.methods]
            stems = {method.request.module for method in methods}
            stems |= {method.response.module for method in methods}
            files[f"{package.directory}/pb/{module.stem}_pb2_grpc.py"] = python_file(
                docstring(f"The gRPC bindings of {module.stem}.proto."),
                [
                    "from functools import partial as _partial",
                    "from types import MappingProxyType as _MappingProxyType",
                ],
                [
                    "from tfconfig_msgs._support.extras import require as _require",
                    f'_require("{_EXTRAS[package.name]}", "grpc")',
                    "import grpc as _grpc",
                ],
                [
                    "from tfconfig_msgs._runtime.versions import parsed as _parsed",
                    *(pb_import(package, stem) for stem in sorted(stems)),
                ],
                _method_table(module.services),
                *(block for service in module.services for block in _service(service)),
            )
    return files


def _method_table(services: tuple[Service, ...]) -> list[str]:
    rows = [
        f'"{method.name}": "/{service.full_name}/{method.name}",'
        for service in services
        for method in service.methods
    ]
    return ["FULL_METHOD_NAMES = _MappingProxyType({", *indented(rows), "})"]


def _service(service: Service) -> list[list[str]]:
    name = service.full_name.rpartition(".")[2]
    table = f"_{name}_METHODS"
    rows = [f'"{m.name}": ({_class(m.request)}, {_class(m.response)}),' for m in service.methods]
    stub = f'''
class {name}Stub:
    """Calls {service.full_name} through a `grpc` or `grpc.aio` channel."""

    def __init__(self, channel):
        for name, (request, response) in {table}.items():
            path = f"/{service.full_name}/{{name}}"
            call = channel.unary_unary(path, request.SerializeToString, _partial(_parsed, response))
            setattr(self, name, call)


class {name}AsyncStub({name}Stub):
    """Calls {service.full_name} through a `grpc.aio` channel."""'''
    register = f'''
def add_{name}Servicer_to_server(servicer, server):
    """Makes a `grpc` or `grpc.aio` server answer {service.full_name} with `servicer`."""
    handlers = {{
        name: _grpc.unary_unary_rpc_method_handler(
            getattr(servicer, name), _partial(_parsed, request), response.SerializeToString
        )
        for name, (request, response) in {table}.items()
    }}
    handler = _grpc.method_handlers_generic_handler("{service.full_name}", handlers)
    server.add_generic_rpc_handlers([handler])'''
    servicer = docstring(
        "The base of a server. Each method that is not overridden answers UNIMPLEMENTED."
    )
    servicer += [line for method in service.methods for line in _unimplemented(method)]
    return [
        [f"{table} = {{", *indented(rows), "}"],
        stub.splitlines(),
        ["", f"class {name}Servicer:", *indented(servicer)],
        register.splitlines(),
    ]


def _unimplemented(method: Method) -> list[str]:
    # Not `context.abort`, which a grpc.aio server would need to be awaited.
    body = [
        *docstring(method.comment),
        "context.set_code(_grpc.StatusCode.UNIMPLEMENTED)",
        f'context.set_details("{method.name} is not implemented")',
        f"return {_class(method.response)}()",
    ]
    return ["", f"def {method.name}(self, request, context):", *indented(body)]


def _class(found: Type) -> str:
    return f"_{found.module}_pb2.{found.name}"
