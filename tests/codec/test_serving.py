import pytest

from tfconfig_msgs import ConfigProto, DecodeError, FormatWarning, dump, dumps, load, loads

CONFIG = ConfigProto(gpu_options={"allow_growth": True})


def platform(legacy_config, key="tensorflow"):
    adapter = "[type.googleapis.com/tensorflow.serving.SavedModelBundleSourceAdapterConfig]"
    return f'platform_configs {{ key: "{key}" value {{ source_adapter_config {{ {adapter} {{ legacy_config {{ {legacy_config} }} }} }} }} }}'


def test_output_has_servings_shape(tmp_path):
    expected = platform("session_config { gpu_options { allow_growth: true } }")
    assert dumps(CONFIG, "serving").split() == expected.split()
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
    ],
)
def test_reading_is_strict(text, message):
    with pytest.raises(DecodeError, match=message):
        loads(text, ConfigProto, "serving")
