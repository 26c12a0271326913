import ast
import re

import pytest

from support import tfmsgs
from tfconfig_msgs import ConfigProto, DecodeError, FormatWarning, dump, dumps, load, loads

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


def test_a_file_of_the_first_release_gets_its_warm_up_when_written_again(tmp_path):
    path = tmp_path / "platform.cfg"
    path.write_text(platform("session_config { }"))
    dump(CONFIG, path, "serving")
    assert "enable_model_warmup: true" in path.read_text()


def test_output_has_servings_shape(tmp_path):
    expected = platform(
        "enable_model_warmup: true session_config { gpu_options { allow_growth: true } }"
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
