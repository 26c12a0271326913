"""`check` for a chosen release. The releases named here were read from TensorFlow's wheels."""

import pytest

from support.configs import gpux, optimizer, rewrite, virtual, watch
from tfconfig_msgs import ConfigProto, RunOptions, check, loads

REWRITE = "graph_options.rewrite_options"
FIELD, VALUE = "field-not-in-release", "enum-value-not-in-release"


def found(text, release, run_options=""):
    config = ConfigProto.FromString(text) if isinstance(text, bytes) else loads(text, ConfigProto)
    findings = check(config, loads(run_options, RunOptions), tensorflow=release)
    return [(finding.rule, finding.path) for finding in findings]


@pytest.mark.parametrize(
    ("text", "rule", "path", "before", "first"),
    [
        ("share_cluster_devices_in_session: true", FIELD, "share_cluster_devices_in_session", "2.1", "2.2"),
        ("experimental { enable_mlir_bridge: true }", FIELD, "experimental.enable_mlir_bridge", "1.15", "2.1"),
        ("experimental { mlir_bridge_rollout: 1 }", FIELD, "experimental.mlir_bridge_rollout", "2.3", "2.4"),
        ("pluggable_device_options { experimental { node_id: 1 } }", FIELD, "pluggable_device_options", "2.4", "2.18"),
        (gpux(virtual("memory_limit_mb: 9 device_ordinal: 0")), FIELD, "gpu_options.experimental.virtual_devices[0].device_ordinal", "2.9", "2.10"),
        (rewrite("remapping: EXPERIMENTAL_BOTH"), VALUE, f"{REWRITE}.remapping", "2.8", "2.9"),
        (rewrite('custom_optimizers { name: "loop" parameter_map { key: "k" value { list { type: [DT_FLOAT, DT_INT4, DT_INT4] } } } }'), VALUE, f'{REWRITE}.custom_optimizers[0].parameter_map["k"].list.type', "2.14", "2.15"),
    ],
)  # fmt: skip
def test_a_setting_is_lacking_until_its_release(text, rule, path, before, first):
    assert found(text, before) == [(rule, path)]
    assert found(text, first) == found(text, None) == []
    (finding,) = check(loads(text, ConfigProto), tensorflow=before)
    assert f"TensorFlow {before} lacks" in finding.message
    assert f"came in {first}." in finding.message


def test_run_options_are_held_to_the_release_too():
    options = "experimental { run_handler_pool_options { priority: 1 } }"
    assert found("", "2.2", options) == [(FIELD, "experimental.run_handler_pool_options")]
    assert found("", "2.3", options) == []


@pytest.mark.parametrize(
    ("text", "rule", "release"),
    [
        ("experimental { use_tfrt: true }", "tfrt-unavailable", "2.4"),
        (optimizer("cpu_global_jit: true"), "cpu-jit-ignored", "2.6"),
        (gpux(virtual("memory_limit_mb: [9, 9] priority: 0")), "virtual-device-priorities", "2.2"),
        (rewrite("shape_optimization: EXPERIMENTAL_MLIR"), "toggle-leaves-pass-off", "2.8"),
        (rewrite("disable_meta_optimizer: true disable_tfg_optimizer: true"), "meta-optimizer-disabled", "2.13"),
    ],
)  # fmt: skip
def test_no_rule_piles_on_what_the_release_lacks(text, rule, release):
    assert [name for name, _ in found(text, None)] == [rule]
    assert [name for name, _ in found(text, release)] in ([FIELD], [VALUE])


def test_a_field_is_deprecated_only_once_its_successor_exists():
    text = rewrite("auto_mixed_precision_mkl: ON")
    assert found(text, "2.9") == []
    assert found(text, "2.10") == [("deprecated-field", f"{REWRITE}.auto_mixed_precision_mkl")]


def test_what_the_schema_has_dropped_is_known_to_the_releases_that_had_it():
    coordination_service = b"\x82\x01\x04\x9a\x01\x01a"
    assert found(coordination_service, "2.6") == found(coordination_service, "2.7") == []
    for release in "2.5", "2.8", None:
        assert [rule for rule, _ in found(coordination_service, release)] == ["unknown-field"]
    safe_mode = "experimental { mlir_bridge_rollout: 3 }"
    assert found(safe_mode, "2.5") == found(safe_mode, "2.11") == []
    for release in "2.4", "2.12":
        assert [rule for rule, _ in found(safe_mode, release)] == ["unknown-enum-number"]


def test_a_debug_op_can_be_too_new():
    options = watch('debug_urls: "file:///dump" debug_ops: "DebugIdentityV3"')
    assert [rule for rule, _ in found("", "2.12", options)] == ["debug-op-unknown"]
    assert found("", "2.22", options) == []


def test_a_severity_that_two_releases_showed_holds_between_them():
    config = loads("session_inter_op_thread_pool { num_threads: -1 }", ConfigProto)
    releases = "2.1", "2.9", "2.10", "2.11", "2.12", "2.13"
    errors = [r for r in releases if check(config, tensorflow=r)[0].severity == "error"]
    assert errors == ["2.10", "2.11", "2.12"]


def test_the_config_is_left_as_it_was():
    config = ConfigProto(experimental={"use_tfrt": True})
    assert check(config, tensorflow="2.4")
    assert config.experimental.use_tfrt


@pytest.mark.parametrize(
    "version", ["2.10", "2.10.0", "2.10.17", "2.10.0rc1", "2.10.0-rc1", "2.10.0.post1", "2.10.1+nv22.12"]
)  # fmt: skip
def test_a_patch_number_is_accepted(version):
    (finding,) = check(ConfigProto(pluggable_device_options={}), tensorflow=version)
    assert finding.message.startswith("TensorFlow 2.10 lacks")


@pytest.mark.parametrize("version", ["", "2", "1.14", "1.16", "2.4.x", "2.4.", "latest", "2.4\n"])
def test_an_unknown_release_is_refused(version):
    with pytest.raises(ValueError, match=r"is no TensorFlow release from 1\.15 to 2\.\d+$"):
        check(ConfigProto(), tensorflow=version)


@pytest.mark.parametrize("version", ["2.99", "9.0.1"])
def test_a_release_after_the_table_is_refused(version):
    with pytest.raises(ValueError, match=r"is newer than .*; upgrade it, or use 2\.\d+$"):
        check(ConfigProto(), tensorflow=version)


def test_a_number_is_refused_as_it_cannot_tell_2_10_from_2_1():
    with pytest.raises(TypeError, match="must be a string"):
        check(ConfigProto(), tensorflow=2.10)
