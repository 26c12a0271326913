import ast
import re

import pytest

from support import DATA, tfmsgs
from tfconfig_msgs import (
    ConfigProto,
    DecodeError,
    FormatWarning,
    RunOptions,
    dump,
    dumps,
    edit,
    load,
    loads,
)

CONFIG = ConfigProto(gpu_options={"allow_growth": True})
NEWLINE = "\n"


def platform(legacy_config, key="tensorflow"):
    adapter = "[type.googleapis.com/tensorflow.serving.SavedModelBundleSourceAdapterConfig]"
    return f'platform_configs {{ key: "{key}" value {{ source_adapter_config {{ {adapter} {{ legacy_config {{ {legacy_config} }} }} }} }} }}'


def packed(value, name="tensorflow.serving.SavedModelBundleSourceAdapterConfig"):
    """As `protoc --decode` prints it."""
    escaped = "".join(f"\\{byte:03o}" for byte in value)
    any = f'type_url: "type.googleapis.com/{name}"' + (f' value: "{escaped}"' if value else "")
    return f'platform_configs {{ key: "tensorflow" value {{ source_adapter_config {{ {any} }} }} }}'


def legacy_config(*fields):
    """Field 1000 of the adapter's config. Its field 1 is the target, and 2 the session's config."""
    return b"\xc2\x3e" + bytes([sum(map(len, fields))]) + b"".join(fields)


TARGET, SESSION_CONFIG = b"\x0a\x01t", b"\x12\x04\x32\x02\x20\x01"


def test_the_packed_form():
    assert loads(packed(legacy_config(SESSION_CONFIG)), ConfigProto) == CONFIG
    with pytest.warns(FormatWarning, match="left behind"):
        assert loads(packed(legacy_config(TARGET, SESSION_CONFIG)), ConfigProto) == CONFIG


@pytest.mark.parametrize(
    "text",
    [
        platform("enable_model_warmup: true"),
        platform("").replace("legacy_config {  }", ""),
        packed(b""),
        packed(legacy_config()),
    ],
)
def test_without_a_session_config_it_is_empty_until_one_is_set(text):
    assert loads(text, ConfigProto) == ConfigProto()
    done = tfmsgs(
        "convert", "-", "--set", "gpu_options.allow_growth=true", "--to", "serving", input=text
    )
    assert loads(done.out, ConfigProto) == CONFIG


def test_writing_onto_a_serving_file_keeps_its_other_settings(tmp_path):
    def text(config):
        settings = "enable_model_warmup: true batching_parameters { max_batch_size { value: 8 } }"
        return f"# Ours.\n{platform('', 'other')} {platform(f'{settings} session_config {{ {config} }} # End.{NEWLINE}')}"

    path = tmp_path / "platform.cfg"
    path.write_text(text("placement_period: 6"))
    dump(CONFIG, path, "serving")
    assert path.read_text().split() == text("gpu_options { allow_growth: true }").split()

    path.write_text(packed(legacy_config(TARGET)))
    dump(CONFIG, path, "serving")
    (value,) = re.findall(r'value: (".*")', path.read_text())
    assert ast.literal_eval(f"b{value}") == legacy_config(SESSION_CONFIG, TARGET)


@pytest.mark.parametrize("format", [None, "serving"])
@pytest.mark.parametrize("name", ["x.pbtxt", "x.cfg"])
def test_only_the_config_changes_in_a_file_without_other_settings(tmp_path, name, format):
    text = (DATA / "serving/warm_up_off.cfg").read_text()
    (tmp_path / name).write_text(text)
    with pytest.warns(FormatWarning, match="leaves model warm-up off"):
        dump(CONFIG, tmp_path / name, format)
    expected = text.replace("intra_op_parallelism_threads: 2", "gpu_options { allow_growth: true }")
    assert (tmp_path / name).read_text().split() == expected.split()


def test_a_loaded_and_changed_file_is_still_servings(tmp_path):
    path = tmp_path / "x.pbtxt"
    text = platform('enable_model_warmup: false saved_model_tags: "gpu" session_config { }')
    path.write_text(f"# Ours.\n{text}")
    with pytest.warns(FormatWarning, match="left behind"):
        config = load(path, ConfigProto)
    dump(edit(config, "placement_period=2"), path)
    expected = "# Ours. " + text.replace(
        "session_config { }", "session_config { placement_period: 2 }"
    )
    assert path.read_text().split() == expected.split()


@pytest.mark.parametrize("format", [None, "serving"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((DATA / "serving/brace_missing.cfg").read_bytes(), "x.pbtxt: line 5, column 1"),
        (b"# caf\xe9\n" + platform("").encode(), "not UTF-8"),
        (platform("", key="other").encode(), 'key "tensorflow"'),
    ],
)
def test_a_file_that_does_not_parse_is_left_alone(tmp_path, data, message, format):
    path = tmp_path / "x.pbtxt"
    path.write_bytes(data)
    with pytest.raises(DecodeError, match=message):
        dump(CONFIG, path, format)
    assert path.read_bytes() == data
    dump(CONFIG, path, "text")
    assert path.read_text() == "gpu_options {\n  allow_growth: true\n}\n"


def test_another_type_or_format_does_not_replace_it_in_silence(tmp_path):
    path = tmp_path / "x.pbtxt"
    dump(CONFIG, path, "serving")
    with pytest.raises(ValueError, match="holds a ConfigProto, not a RunOptions"):
        dump(RunOptions(), path)
    with pytest.warns(FormatWarning, match="was a Serving file"):
        dump(CONFIG, path, "hex")
    assert path.read_text() == "32022001\n"


@pytest.mark.parametrize(
    ("name", "old"),
    [("x.pbtxt", "# platform_configs {\nto do"), ("x.py", "platform_configs = bytes([])")],
)
def test_other_files_are_replaced(tmp_path, name, old):
    (tmp_path / name).write_text(old)
    dump(CONFIG, tmp_path / name)
    assert "platform_configs" not in (tmp_path / name).read_text()


def test_comments_in_the_config_stay_with_their_fields(tmp_path):
    old = """
      # The GPU is shared.
      gpu_options {
        allow_growth: true  # See the # of jobs.
        visible_device_list: "#0"  # Gone.
      }
      placement_period: 1  # Unused.
      # The end.
    """
    new = """
      # Unused.
      placement_period: 2
      # The GPU is shared.
      # Gone.
      gpu_options {
        # See the # of jobs.
        allow_growth: true
      }
      # The end.
    """
    path = tmp_path / "x.cfg"
    path.write_text(platform(f"enable_model_warmup: true session_config {{{old}}}"))
    for _ in range(2):
        dump(edit(CONFIG, "placement_period=2"), path)
        lines = path.read_text().splitlines()[1:-1]
        assert [line.strip() for line in lines] == [n.strip() for n in new.strip().splitlines()]


def test_output_has_servings_shape(tmp_path):
    expected = platform(
        "enable_model_warmup: true remove_unused_fields_from_bundle_metagraph: true "
        "session_config { gpu_options { allow_growth: true } }"
    )
    comment, _, rest = dumps(CONFIG, "serving").partition("\nplatform_configs")
    assert f"platform_configs{rest}".split() == expected.split()
    assert all(line.startswith("#") for line in comment.splitlines()) and "batching" in comment
    dump(CONFIG, tmp_path / "platform.pbtxt", "serving")
    assert load(tmp_path / "platform.pbtxt", ConfigProto) == CONFIG


def test_what_is_left_behind_is_named():
    text = platform(
        'session_target: "} session_config {" # }\n'
        "batching_parameters < allowed_batch_sizes: [1, 2] >;"
        "session_config: { gpu_options { allow_growth: true } }"
    )
    with pytest.warns(
        FormatWarning, match="`platform_configs other`, `session_target`, `batching_parameters`"
    ):
        assert loads(platform("", key="other") + text, ConfigProto) == CONFIG


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            platform("session_config {\n  allow_growth: true }"),
            "line 2, column 3: .*gpu_options.allow_growth",
        ),
        (platform("sesion_config { }"), "one session_config .* found 0"),
        (platform("session_config { } session_config { }"), "found 2"),
        (platform("session_config { }", key="other"), 'key "tensorflow"'),
        (platform("session_config { }")[:-1], "found the end"),
        (platform("session_target = 1"), "expected `:` or `{`"),
        (packed(b"", "tensorflow.ConfigProto"), "expected the type"),
        (packed(b"\xc2\x3e\x05"), "damaged"),
    ],
)
def test_reading_is_strict(text, message):
    with pytest.raises(DecodeError, match=message):
        loads(text, ConfigProto, "serving")
