"""jedi completes for IPython, Jupyter and several editors."""

import jedi
import pytest

START = "from tfconfig_msgs import *\nfrom tfconfig_msgs.fields import config as C\nconfig = ConfigProto()\n"


def script(line):
    return jedi.Script(START + line, environment=jedi.InterpreterEnvironment())


@pytest.mark.parametrize(
    ("line", "offered", "not_offered"),
    [
        ("config.gpu_options.", "allow_growth", "device_count"),
        ("config.graph_options.rewrite_options.auto_parallel.", "num_replicas", "remapping"),
        ("config.experimental.session_metadata.", "version", "use_tfrt"),
        ("C.gpuOptions.", "allowGrowth", "deviceCount"),
        ("C.deviceFilters.", "append", "allowGrowth"),
        ("RewriterConfig.", "AGGRESSIVE", "allow_growth"),
    ],
)
def test_completion(line, offered, not_offered):
    names = {completion.name for completion in script(line).complete()}
    assert offered in names and not_offered not in names


def test_a_hover_names_the_plain_type():
    (signature,) = script("ConfigProto(").get_signatures()
    assert "gpu_options: GPUOptions | None" in signature.to_string()
