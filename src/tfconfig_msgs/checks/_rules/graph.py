"""Graph optimizers."""

from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.checks._rule import Hits, Subject, rule
from tfconfig_msgs.pb.config_pb2 import OptimizerOptions
from tfconfig_msgs.pb.rewriter_config_pb2 import RewriterConfig

_OPTIMIZER = "graph_options.optimizer_options"
_REWRITE = "graph_options.rewrite_options"
_PASSES = [
    "pruning",
    "function",
    "constfold",
    "shape",
    "remap",
    "layout",
    "memory",
    "common_subgraph_elimination",
    "arithmetic",
    "loop",
    "dependency",
    "debug_stripper",
    "scoped_allocator",
    "pin_to_host",
    "autoparallel",
    "auto_mixed_precision",
    "auto_mixed_precision_cpu",
    "auto_mixed_precision_mkl",
    "auto_mixed_precision_onednn_bfloat16",
]
# People write the name of a pass's toggle.
_PASS_OF_TOGGLE = {
    "constant_folding": "constfold",
    "remapping": "remap",
    "layout_optimizer": "layout",
}
_ONLY_ON = ["debug_stripper", "pin_to_host_optimization", "scoped_allocator_optimization"]
_NOT_PASSES = ["use_plugin_optimizers", "experimental_conditional_code_motion"]


def _rewrite(s: Subject) -> RewriterConfig:
    """The settings that take effect."""
    options = s.config.graph_options.rewrite_options
    return RewriterConfig() if options.disable_meta_optimizer else options


def _named_passes(s: Subject) -> list[tuple[str, str]]:
    options = _rewrite(s)
    return [(f"{_REWRITE}.optimizers[{i}]", name) for i, name in enumerate(options.optimizers)] + [
        (f"{_REWRITE}.custom_optimizers[{i}].name", custom.name)
        for i, custom in enumerate(options.custom_optimizers)
    ]


def _toggles(s: Subject) -> dict[str, RewriterConfig.Toggle.ValueType]:
    return {
        field.name: value
        for field, value in _rewrite(s).ListFields()
        if field.enum_type and field.enum_type.name == "Toggle" and field.name not in _NOT_PASSES
    }


@rule(
    "error",
    when="The `autoparallel` pass would run with `num_replicas` below 2.",
    effect="TensorFlow aborts the process on the first run.",
    fix="Use 2 or more, or turn it off.",
)
def auto_parallel_replicas(s: Subject) -> Hits:
    options = _rewrite(s)
    named = any(name == "autoparallel" for _, name in _named_passes(s))
    replicas = options.auto_parallel.num_replicas
    if replicas < 2 and (named or (options.auto_parallel.enable and not options.optimizers)):
        yield f"{_REWRITE}.auto_parallel.num_replicas", f"auto_parallel is on, with {replicas}"


@rule(
    "warning",
    when="`optimizers` or `custom_optimizers` names no built-in pass.",
    effect="TensorFlow skips it, unless a custom pass has that name; a list in `optimizers` still "
    "replaces the default passes.",
    fix="Use a built-in name, such as constfold, pruning or remap.",
)
def optimizer_unknown(s: Subject) -> Hits:
    for path, name in _named_passes(s):
        if name not in _PASSES:
            meant = _PASS_OF_TOGGLE.get(name, name.removesuffix("_optimization"))
            yield path, f"{quoted(name)} is no built-in pass{did_you_mean(meant, _PASSES)}"


@rule(
    "warning",
    when="A pass is switched on or off beside a list of `optimizers`.",
    effect="It no longer chooses whether the pass runs.",
    fix="Change that list instead.",
)
def toggle_replaced_by_optimizers(s: Subject) -> Hits:
    options = _rewrite(s)
    if options.optimizers:
        names = [n for n, v in _toggles(s).items() if v in (RewriterConfig.ON, RewriterConfig.OFF)]
        if options.auto_parallel.enable and "autoparallel" not in options.optimizers:
            names.append("auto_parallel.enable")
        yield from ((f"{_REWRITE}.{name}", "`optimizers` lists the passes") for name in names)


@rule(
    "warning",
    when="A rewrite option is set beside `disable_meta_optimizer`.",
    effect="TensorFlow ignores it.",
    fix="Remove one of the two.",
)
def meta_optimizer_disabled(s: Subject) -> Hits:
    options = s.config.graph_options.rewrite_options
    for field, _ in options.ListFields():
        if options.disable_meta_optimizer and field.name != "disable_meta_optimizer":
            yield f"{_REWRITE}.{field.name}", "disable_meta_optimizer is set"


@rule(
    "warning",
    when="A toggle is `EXPERIMENTAL_*`, or `AGGRESSIVE` where only `ON` counts.",
    effect="The pass does not run.",
    fix="Use ON.",
)
def toggle_leaves_pass_off(s: Subject) -> Hits:
    mlir = RewriterConfig.EXPERIMENTAL_MLIR, RewriterConfig.EXPERIMENTAL_BOTH
    for name, value in _toggles(s).items():
        aggressive = value == RewriterConfig.AGGRESSIVE and name in _ONLY_ON
        if (aggressive or (value in mlir and name != "remapping")) and not _rewrite(s).optimizers:
            yield f"{_REWRITE}.{name}", f"{RewriterConfig.Toggle.Name(value)} does not enable it"


@rule(
    "warning",
    when="`common_subgraph_elimination` is on, but `arithmetic_optimization` is `OFF`.",
    effect="The pass does not run.",
    fix="Leave arithmetic_optimization on.",
)
def subgraph_elimination_off(s: Subject) -> Hits:
    options = _rewrite(s)
    wanted = options.common_subgraph_elimination in (RewriterConfig.ON, RewriterConfig.AGGRESSIVE)
    if wanted and options.arithmetic_optimization == RewriterConfig.OFF:
        yield f"{_REWRITE}.common_subgraph_elimination", "arithmetic_optimization is OFF"


@rule(
    "warning",
    when="`cpu_global_jit` is set without `global_jit_level`.",
    effect="It has no effect.",
    fix="Set global_jit_level to ON_1.",
)
def cpu_jit_ignored(s: Subject) -> Hits:
    options = s.config.graph_options.optimizer_options
    if options.cpu_global_jit and options.global_jit_level < OptimizerOptions.ON_1:
        yield f"{_OPTIMIZER}.cpu_global_jit", "global_jit_level is below ON_1"


@rule(
    "warning",
    when="`optimizer_options` is present but empty, as false `do_*` flags leave it.",
    effect="Constant folding and subexpression elimination stay on.",
    fix="Set opt_level to L0.",
)
def optimizer_flags_ignored(s: Subject) -> Hits:
    graph = s.config.graph_options
    if graph.HasField("optimizer_options") and not graph.optimizer_options.ByteSize():
        yield _OPTIMIZER, "It is empty: at the default level, a false do_* flag is ignored"
