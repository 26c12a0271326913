"""The causes of the account's large parts, and what can help. A sentence fits one line.

Each piece of advice follows from a sign in the capture. Without a sign, advice says where to look.
"""

from tfconfig_msgs._support.wording import abridged, counted, printable
from tfconfig_msgs.steps._account import Causes, cause_of_waiting
from tfconfig_msgs.steps._host_ops import PYTHON_OPS, SAVING_OPS, WRITING_OPS
from tfconfig_msgs.steps._model import PARTS, Part

_LARGE_SHARE = 0.25  # A second cause needs this share of all time, and a name of the idle time.
_EAGER_OPS = 10  # More eager ops per step and node mean an eager run. Keras always runs a few.
_SHORT_STEP = 5_000_000  # Nanoseconds. A call of Keras's step costs about a millisecond.
_KERAS_STEPS = "one_step_on_data", "multi_step_on_iterator", "test_function"
_KERAS_PREDICTS = {"one_step_on_data_distributed", "predict_function"}


def large_parts(causes: Causes) -> list[Part]:
    """The part that bounds the run, then any others, except compute, with a quarter of the time."""
    first, least = causes.account().bound_by, _LARGE_SHARE * sum(causes.parts)
    others = sorted(zip(causes.parts, PARTS, strict=True), reverse=True)
    return [first, *(p for time, p in others if time >= least and p not in (first, "compute"))]


def cause(causes: Causes, part: Part) -> str:
    """The cause of a part, as a clause. Empty where there is nothing to name."""
    if part == "compile" and causes.compiled:
        (function, is_tracing), _ = causes.compiled.most_common(1)[0]
        steps = f"{len(causes.compiling_steps[function]):,} of {counted(causes.steps, 'step')}"
        return f"{_named(function)} was {'traced' if is_tracing else 'compiled'} in {steps}"
    if part == "input" and (waited_for := cause_of_waiting(causes.waited_for)):
        return f"it waits for {', in '.join(_named(name, 60) for name in waited_for)}"
    if part in ("host", "between") and (name := _host_work(causes)):
        return f"{_named(name)} takes {causes.host_work[name] / sum(causes.parts):.0%} of the time"
    if part in ("host", "between") and not causes.is_session:
        return "the profile does not name the work"
    return ""


def advice(causes: Causes) -> list[str]:
    if not any(causes.parts):
        return []
    by_part = {"compile": _compile, "input": _input, "compute": _compute}
    first, *others = (by_part.get(part, _idle)(causes) for part in large_parts(causes))
    for_others = [tips[0] for tips in others if tips[0] not in first][:1]
    return first[: 3 - len(for_others)] + for_others


def _compile(causes: Causes) -> list[str]:
    numbers = {number for steps in causes.compiling_steps.values() for number in steps}
    if not numbers or max(numbers) < causes.steps / 3:
        return ["If only a run's first steps compile, profile later ones."]
    shapes = "Pad the inputs to a few shapes, if they vary: each is compiled anew."
    if _in_most_steps(causes, "VarHandleOp"):
        return ["Most steps create variables: build the model once, outside the loop.", shapes]
    if "keras" in causes.traits or not any(is_tracing for _, is_tracing in causes.compiled):
        static = "Keep static arguments fixed, and call jax.jit once, outside the loop."
        return [shapes, static] if causes.traits & {"jax", "keras"} == {"jax"} else [shapes]
    return [
        "Pass tensors, not Python numbers, and create the tf.function once.",
        "If the shapes vary, give it an input_signature.",
    ]


def _input(causes: Causes) -> list[str]:
    waited_for = cause_of_waiting(causes.waited_for)
    path = next((name for name in waited_for if name.startswith("Iterator::")), "")
    stage, found = path.rpartition("::")[2], []
    if stage in ("Map", "Interleave"):
        found.append(f"Give that {stage.lower()} num_parallel_calls=tf.data.AUTOTUNE.")
    if "Generator" in stage and "keras" in causes.traits:
        found.append("If it is a PyDataset, give it workers and use_multiprocessing=True.")
    if "Generator" in stage or any(name.rpartition(":")[2] in PYTHON_OPS for name in waited_for):
        found.append("Replace its Python code by TensorFlow's ops, which run in parallel.")
    if stage and stage not in ("Prefetch", "Root"):
        found.append(f"If {_named(stage, 20)} gives the same in each epoch, cache() after it.")
    if path and "Prefetch" not in path:
        found.append("End the pipeline with prefetch(tf.data.AUTOTUNE), if it does not.")
    return found or ["To see the slow stage, time the pipeline alone, one stage at a time."]


def _compute(causes: Causes) -> list[str]:
    if "hides compilation" in causes.traits:
        return ["To see it, profile with TensorFlow 2.22, or compare with jit_compile=False."]
    grouping = "layer" if "keras" in causes.traits else "scope"
    return [f"To see whose ops take the time, group the rows by {grouping}."]


def _idle(causes: Causes) -> list[str]:
    """Advice for the parts `host` and `between`."""
    name, is_keras = _host_work(causes), "keras" in causes.traits
    host, between = causes.parts[PARTS.index("host") :]
    if name in PYTHON_OPS:
        return ["The graph calls Python: use ops instead, or move that work out of the step."]
    if name in SAVING_OPS | WRITING_OPS:
        files = "checkpoints" if name in SAVING_OPS else "summaries and files"
        return [f"Save {files} less often, or in the background."]
    if causes.is_session:
        return ["To see where no op runs, look at the waits of the critical path."]
    if causes.host_work.keys() & _KERAS_PREDICTS and _in_most_steps(causes, "MakeIterator"):
        return ["Each step sets up a new pipeline: call the model, or predict_on_batch."]
    is_eager = causes.events["eager"] > _EAGER_OPS * (causes.steps + causes.events["executor"])
    if is_eager and (is_keras or not name or name in causes.steps_with):
        way = "compile without run_eagerly=True" if is_keras else "put them in one tf.function"
        return [f"Most ops run eagerly: {way}.", *_about_the_work(causes, name)]
    if name.startswith(_KERAS_STEPS) and between > host:
        return ["Validate less often (validation_freq), or on less data (validation_steps)."]
    if name.startswith(_KERAS_STEPS) and sum(causes.parts) < _SHORT_STEP * causes.steps:
        return ["The steps are short: use larger batches, or steps_per_execution."]
    return _about_the_work(causes, name)


def _about_the_work(causes: Causes, name: str) -> list[str]:
    is_jax = "jax" in causes.traits
    trace = "jax.profiler.TraceAnnotation" if is_jax else "tf.profiler.experimental.Trace"
    if name:
        return [f"Shorten {_named(name, 32)}: no op computes while it runs."]
    to_name = f'To see the work, wrap its parts in {trace}("name").'
    # In Keras only the TensorBoard callback marks steps, which hold just the call and callbacks.
    if "keras" in causes.traits and "calls" not in causes.traits:
        return ["Check your Keras callbacks, which the profile cannot name.", to_name]
    return [to_name]


def _in_most_steps(causes: Causes, eager_op: str) -> bool:
    return causes.steps_with[eager_op] > max(causes.steps / 2, 1)


def _host_work(causes: Causes) -> str:
    """The name of the work that explains the parts `host` and `between`, or "" if none does."""
    idle = sum(causes.parts[PARTS.index("host") :])
    return next(
        (name for name, time in causes.host_work.most_common(1) if time >= _LARGE_SHARE * idle), ""
    )


def _named(name: str, limit: int = 40) -> str:
    return f"`{abridged(printable(name), limit)}`"
