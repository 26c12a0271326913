"""The cause of the account's largest part, and what can help. A sentence fits one line."""

from tfconfig_msgs._support.wording import abridged, counted, printable
from tfconfig_msgs.steps._account import Causes, account_of, cause_of_waiting
from tfconfig_msgs.steps._model import PARTS, Part

_NAMED_SHARE = 0.25  # Of host and between. Less than this does not explain them.
_EAGER_OPS = 10  # For each step and node. Keras runs a few beside its compiled step.
_PYTHON_OPS = "PyFunc", "PyFuncStateless", "EagerPyFunc"


def cause(causes: Causes, part: Part) -> str:
    """As a clause. Empty where there is nothing to name."""
    if part == "compile" and causes.compiled:
        (function, is_tracing), _ = causes.compiled.most_common(1)[0]
        steps = f"{len(causes.compiling_steps[function]):,} of {counted(causes.steps, 'step')}"
        return f"{_named(function)} was {'traced' if is_tracing else 'compiled'} in {steps}"
    if part == "input" and (waited_for := cause_of_waiting(causes.waited_for)):
        return f"it waits for {', in '.join(_named(name, 60) for name in waited_for)}"
    if part in ("host", "between") and (name := _host_work(causes)):
        return f"{_named(name)} takes {causes.host_work[name] / sum(causes.parts):.0%} of the time"
    if part in ("host", "between"):
        return "the profile does not name the work" if not causes.is_session else ""
    return ""


def advice(causes: Causes) -> list[str]:
    if not any(causes.parts):
        return []
    part = account_of(causes.parts).bound_by
    by_part = {"compile": _compile, "input": _input, "compute": _compute}
    return by_part.get(part, _host if part == "host" else _between)(causes)[:3]


def _compile(causes: Causes) -> list[str]:
    numbers = {number for own in causes.compiling_steps.values() for number in own}
    if numbers and max(numbers) < causes.steps / 3:
        return ["Only the first steps compile: profile later ones."]
    if numbers == {0} and causes.steps < 3:
        return ["If only a run's first step compiles, profile later ones."]
    shapes = "Pad the inputs to a few shapes: each new one is compiled anew."
    if "jax" in causes.traits or "keras" in causes.traits:
        static = ["Keep static arguments fixed, and call jax.jit once, outside the loop."]
        return [shapes, *(static if "keras" not in causes.traits else [])]
    traced = [
        "Pass tensors, not Python numbers, and create the tf.function once.",
        "If the shapes vary, give it an input_signature.",
    ]
    return [*traced, shapes] if any(is_tracing for _, is_tracing in causes.compiled) else [shapes]


def _input(causes: Causes) -> list[str]:
    waited_for = cause_of_waiting(causes.waited_for)
    path = next((name for name in waited_for if name.startswith("Iterator::")), "")
    stage, found = path.rpartition("::")[2], []
    if stage in ("Map", "Interleave"):
        found.append(f"Give that {stage.lower()} num_parallel_calls=tf.data.AUTOTUNE.")
    if "Generator" in stage and "keras" in causes.traits:
        found.append("If it is a PyDataset, give it workers and use_multiprocessing=True.")
    if "Generator" in stage or any(name.endswith(_PYTHON_OPS) for name in waited_for):
        found.append("Replace its Python code by TensorFlow's ops, which run in parallel.")
    if stage and stage not in ("Prefetch", "Root"):
        found.append(f"If {_named(stage, 20)} gives the same in each epoch, cache() after it.")
    if "Prefetch" not in path:
        found.append("End the pipeline with prefetch(tf.data.AUTOTUNE), if it does not.")
    return found or ["Read and map in parallel, with num_parallel_calls=tf.data.AUTOTUNE."]


def _compute(causes: Causes) -> list[str]:
    if "hides compilation" in causes.traits:
        return [
            "This TensorFlow does not record XLA's compilation, so it counts as compute.",
            "To see it, profile with TensorFlow 2.22, or compare with jit_compile=False.",
        ]
    grouping = "layer" if "keras" in causes.traits else "scope"
    return [
        f"To see whose ops take the time, group the rows by {grouping}.",
        "A smaller layer, or mixed precision on a GPU or TPU, can shorten them.",
    ]


def _host(causes: Causes) -> list[str]:
    if causes.is_session:
        return ["No op runs in that time: use larger batches, and feed and fetch less."]
    found = _about_the_work(causes)
    if "keras" in causes.traits:
        short = "If the steps are short, use larger batches or steps_per_execution."
        if causes.events["eager"] > _EAGER_OPS * (causes.steps + causes.events["executor"]):
            return ["Its ops run eagerly: compile the model without run_eagerly=True.", *found]
        is_own_step = _host_work(causes).startswith("one_step_on_data")
        return [short, *found] if is_own_step else [*found, short]
    compiler = "jax.jit" if "jax" in causes.traits else "tf.function"
    return [
        *found,
        f"Move what you can into one {compiler}, and fetch values less often.",
        "If the steps are short, use larger batches.",
    ]


def _between(causes: Causes) -> list[str]:
    if _host_work(causes).startswith("one_step_on_data"):
        return ["Validate less often (validation_freq), or on less data (validation_steps)."]
    if _host_work(causes).startswith("Save"):
        return ["Save checkpoints less often, or in the background."]
    found = [*_about_the_work(causes), "Log, validate and save less often, or in the background."]
    if "keras" not in causes.traits:
        found.append("If it loads data, run the loader ahead, in a thread or a process.")
    return found


def _about_the_work(causes: Causes) -> list[str]:
    trace = (
        "jax.profiler.TraceAnnotation"
        if "jax" in causes.traits
        else "tf.profiler.experimental.Trace"
    )
    if _host_work(causes):
        return ["Check your Keras callbacks."] if "keras" in causes.traits else []
    if "keras" in causes.traits:
        return [
            "Check your Keras callbacks, which the profile cannot name.",
            f'To see one, wrap its work in {trace}("name").',
        ]
    return [f'To see the work, wrap its parts in {trace}("name").']


def _host_work(causes: Causes) -> str:
    """The name that explains the time of host and between, if one does."""
    idle = sum(causes.parts[PARTS.index("host") :])
    return next(
        (name for name, time in causes.host_work.most_common(1) if time >= _NAMED_SHARE * idle), ""
    )


def _named(name: str, limit: int = 40) -> str:
    return f"`{abridged(printable(name), limit)}`"
