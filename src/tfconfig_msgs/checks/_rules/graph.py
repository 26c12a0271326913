"""Graph optimizers."""

from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.checks._rule import Hits, Subject, rule
from tfconfig_msgs.pb.config_pb2 import OptimizerOptions
from tfconfig_msgs.pb.rewriter_config_pb2 import RewriterConfig

_OPTIMIZER = "graph_options.optimizer_options"
_REWRITE = "graph_options.rewrite_options"
# The name of each built-in pass, by the field that switches it.
_PASSES = {
    "disable_model_pruning": "pruning",
    "function_optimization": "function",
    "constant_folding": "constfold",
    "shape_optimization": "shape",
    "remapping": "remap",
    "layout_optimizer": "layout",
    "memory_optimization": "memory",
    "common_subgraph_elimination": "common_subgraph_elimination",
    "arithmetic_optimization": "arithmetic",
    "loop_optimization": "loop",
    "dependency_optimization": "dependency",
    "debug_stripper": "debug_stripper",
    "scoped_allocator_optimization": "scoped_allocator",
    "pin_to_host_optimization": "pin_to_host",
    "auto_parallel": "autoparallel",
    "auto_mixed_precision": "auto_mixed_precision",
    "auto_mixed_precision_cpu": "auto_mixed_precision_cpu",
    "auto_mixed_precision_mkl": "auto_mixed_precision_mkl",
    "auto_mixed_precision_onednn_bfloat16": "auto_mixed_precision_onednn_bfloat16",
}
# Run by name, these passes are still given their toggle's value, and so can be AGGRESSIVE.
_KEEP_THEIR_LEVEL = [
    "function_optimization",
    "remapping",
    "layout_optimizer",
    "common_subgraph_elimination",
    "arithmetic_optimization",
    "loop_optimization",
    "dependency_optimization",
    "scoped_allocator_optimization",
    "pin_to_host_optimization",
]
_MLIR = RewriterConfig.EXPERIMENTAL_MLIR, RewriterConfig.EXPERIMENTAL_BOTH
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


def _is_named(s: Subject, field_name: str) -> bool:
    """A pass that a list names runs, whatever its field says."""
    return any(name == _PASSES.get(field_name) for _, name in _named_passes(s))


def _toggle_decides(s: Subject, field_name: str) -> bool:
    return not _rewrite(s).optimizers and not _is_named(s, field_name)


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
    named = _is_named(s, "auto_parallel")
    replicas = options.auto_parallel.num_replicas
    if replicas < 2 and (named or (options.auto_parallel.enable and not options.optimizers)):
        yield f"{_REWRITE}.auto_parallel.num_replicas", f"auto_parallel is on, with {replicas}"


@rule(
    "warning",
    when="`optimizers` or `custom_optimizers` names no built-in pass.",
    effect="TensorFlow skips it, unless a plug-in or a custom op library registers that name; a "
    "list in `optimizers` still replaces the default passes.",
    fix="For a plug-in's pass, ignore this rule. Otherwise use a built-in name, such as constfold, "
    "pruning or remap.",
)
def optimizer_unknown(s: Subject) -> Hits:
    fields = RewriterConfig.DESCRIPTOR.fields_by_name
    for path, name in _named_passes(s):
        if name not in _PASSES.values():
            offered = [_PASSES[field] for field in _PASSES if s.release.has_field(fields[field])]
            meant = _PASSES.get(name, name)  # People write the name of a pass's toggle.
            yield path, f"{quoted(name)} is no built-in pass{did_you_mean(meant, offered)}"


@rule(
    "warning",
    when="A pass is switched on or off beside a list of `optimizers`, or off while "
    "`custom_optimizers` names it.",
    effect="It no longer chooses whether the pass runs.",
    fix="Change that list instead.",
)
def toggle_replaced_by_optimizers(s: Subject) -> Hits:
    options = _rewrite(s)
    if options.optimizers:
        names = [n for n, v in _toggles(s).items() if v in (RewriterConfig.ON, RewriterConfig.OFF)]
        if options.auto_parallel.enable and not _is_named(s, "auto_parallel"):
            names.append("auto_parallel.enable")
        yield from ((f"{_REWRITE}.{name}", "`optimizers` lists the passes") for name in names)
    else:
        for name, value in _toggles(s).items():
            if value == RewriterConfig.OFF and _is_named(s, name):
                yield f"{_REWRITE}.{name}", "`custom_optimizers` names the pass"


@rule(
    "warning",
    when="Beside a list of `optimizers`: `disable_model_pruning`, `memory_optimization`, an "
    "`EXPERIMENTAL_*` toggle, or `AGGRESSIVE` for a pass that is not listed or then has no levels.",
    effect="TensorFlow ignores it.",
    fix="Remove it, or remove the list and choose the passes with their toggles.",
)
def option_ignored_beside_optimizers(s: Subject) -> Hits:
    options = _rewrite(s)
    if options.optimizers:
        names = [n for n in ("disable_model_pruning", "memory_optimization") if getattr(options, n)]
        for name, value in _toggles(s).items():
            keeps_level = name in _KEEP_THEIR_LEVEL and _is_named(s, name)
            if value in _MLIR or (value == RewriterConfig.AGGRESSIVE and not keeps_level):
                names.append(name)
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
    when="A toggle is `EXPERIMENTAL_*`, or `AGGRESSIVE` where only `ON` counts, and no list "
    "chooses the pass.",
    effect="The pass does not run.",
    fix="Use ON.",
)
def toggle_leaves_pass_off(s: Subject) -> Hits:
    for name, value in _toggles(s).items():
        aggressive = value == RewriterConfig.AGGRESSIVE and name in _ONLY_ON
        if (aggressive or (value in _MLIR and name != "remapping")) and _toggle_decides(s, name):
            yield f"{_REWRITE}.{name}", f"{RewriterConfig.Toggle.Name(value)} does not enable it"


@rule(
    "warning",
    when="`common_subgraph_elimination` is on, but `arithmetic_optimization` is `OFF`, and no "
    "list chooses the pass.",
    effect="The pass does not run.",
    fix="Leave arithmetic_optimization on.",
)
def subgraph_elimination_off(s: Subject) -> Hits:
    options = _rewrite(s)
    wanted = options.common_subgraph_elimination in (RewriterConfig.ON, RewriterConfig.AGGRESSIVE)
    is_off = options.arithmetic_optimization == RewriterConfig.OFF
    if wanted and is_off and _toggle_decides(s, "common_subgraph_elimination"):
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
    when="`global_jit_level` is on without `cpu_global_jit`, and the session has no GPU.",
    effect="Nothing is compiled, unless the environment turns XLA on for the CPU.",
    fix="Run with TF_XLA_FLAGS=--tf_xla_cpu_global_jit.",
)
def jit_ignored_on_cpu(s: Subject) -> Hits:
    options = s.config.graph_options.optimizer_options
    has_no_gpu = s.gpus == 0 or s.config.device_count.get("GPU") == 0
    if (
        has_no_gpu
        and options.global_jit_level >= OptimizerOptions.ON_1
        and not options.cpu_global_jit
    ):
        has_field = s.release.has_field(options.DESCRIPTOR.fields_by_name["cpu_global_jit"])
        unset = ", and cpu_global_jit is not set to true" if has_field else ""
        yield f"{_OPTIMIZER}.global_jit_level", f"There is no GPU{unset}"


@rule(
    "warning",
    when="`optimizer_options` is present but empty, as false `do_*` flags leave it.",
    effect="Constant folding and subexpression elimination stay on.",
    fix="Set opt_level to L0. In rewrite_options, also set constant_folding to OFF to stop the "
    "first, and arithmetic_optimization to OFF to stop the second.",
)
def optimizer_flags_ignored(s: Subject) -> Hits:
    graph = s.config.graph_options
    is_empty = graph.HasField("optimizer_options") and not graph.optimizer_options.ListFields()
    if is_empty and not any(lack.path.startswith(_OPTIMIZER) for lack in s.lacks):
        yield _OPTIMIZER, "It is empty: at the default level, a false do_* flag is ignored"


@rule(
    "warning",
    when="`constant_folding` is `OFF`, but `opt_level` is not `L0`.",
    effect="That stops only Grappler's pass, and TensorFlow still folds constants.",
    fix="Also set optimizer_options.opt_level to L0.",
)
def constant_folding_still_on(s: Subject) -> Hits:
    options = s.config.graph_options.optimizer_options
    is_off = _rewrite(s).constant_folding == RewriterConfig.OFF
    # Whoever sets do_constant_folding wants the other folding.
    folds_unasked = options.opt_level == OptimizerOptions.L1 and not options.do_constant_folding
    if is_off and folds_unasked and _toggle_decides(s, "constant_folding"):
        yield f"{_REWRITE}.constant_folding", "It is OFF, but opt_level is L1, the default"
