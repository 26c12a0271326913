"""`check_together` does not read all earlier configs again for each new one."""

import cProfile

import pytest

from tfconfig_msgs import ConfigProto, check_together


def calls(configs):
    profile = cProfile.Profile()
    profile.runcall(check_together, *configs)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    "fields",
    [
        lambda n: {"gpu_options": {"allow_growth": True}},
        lambda n: {"gpu_options": {"visible_device_list": str(n)}},
        lambda n: {"session_inter_op_thread_pool": [{"global_name": str(n)}]},
        lambda n: {"experimental": {"session_metadata": {"version": n}}},
    ],
    ids=["one GPU", "ever more GPUs", "pools", "metadata"],
)
def test_ten_times_the_configs_take_ten_times_the_calls(fields):
    configs = [ConfigProto(**fields(n)) for n in range(100)]
    check_together(*configs[:2])  # Fills the caches.
    assert calls(configs) < 11 * calls(configs[:10])


def test_a_later_config_that_needs_more_gpus_changes_what_the_first_has_made():
    lists = "", "0", "0,2"
    configs = [ConfigProto(gpu_options={"visible_device_list": text}) for text in lists]
    (finding,) = check_together(*configs)
    assert (finding.config_index, finding.rule) == (2, "gpu-remapped")
    assert finding.message.startswith("The 1st config has made GPU:1 physical GPU 1")
