"""A pattern gives each record once, or an error."""

from pathlib import Path

import pytest

from support import not_on_windows
from support.profiles import framed
from tfconfig_msgs import ConfigProto, DecodeError, dump, load, records
from tfconfig_msgs._io import expanded


def make(*names):
    """Each file's one record is its name."""
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(framed(name.encode()))
    return list(names)


def read(pattern):
    return [record.decode() for record in records.read(pattern, bytes)]


def shards(numbers, total, stem="train-", suffix=""):
    return [f"{stem}{number:05}-of-{total:05}{suffix}" for number in numbers]


def test_missing_shards_are_named():
    names = make(*shards(set(range(16)) - {5, 15}, 16))
    named = "missing: train-00005-of-00016, train-00015-of-00016; a list of paths is read as given"
    with pytest.raises(DecodeError, match=named):
        records.read("train-*-of-00016", bytes)
    assert read("train-0000[0-3]-*") == names[:4]
    with pytest.raises(DecodeError, match="missing: train-00005-of-00016;"):
        read("train-0000[0-5]-*")
    assert read(names) == read(tuple(map(Path, names))) == names


def test_many_missing_shards_are_counted():
    make(*shards([0], 1024))
    with pytest.raises(DecodeError, match="train-00005-of-01024 and 1,018 more;"):
        read("train-*")


@not_on_windows("`*` in names of files")
def test_a_list_is_read_as_given():
    make("b", "a")
    assert read(["b", "a", "b"]) == ["b", "a", "b"]
    with pytest.raises(FileNotFoundError, match=r"a\*"):
        records.read(["b", "a*"], bytes)


@pytest.mark.parametrize(
    "extra",
    [
        "train-00000-of-00004",
        "train-00001-of-00002_.gstmp",
        "train-00001-of-00002.gz",
        "train-00001-of-00002 (1)",
        "train-00001-of-00002.index",
        "train",
        "train.part",
    ],
)
def test_what_is_not_of_the_set_is_named(extra):
    names = make(*shards(range(2), 2))
    assert read("train*") == names
    make(extra)
    with pytest.raises(DecodeError) as caught:
        read("train*")
    assert f" {extra} " in str(caught.value)
    assert read("train-*-of-00002") == names


def test_an_old_set_and_a_new_one_are_both_named():
    make(*shards(range(2), 2), *shards(range(4), 4))
    with pytest.raises(DecodeError, match="train-00000-of-00002 and train-00000-of-00004 are not"):
        read("train-*")


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*", shards(range(2), 2, "test-") + shards(range(3), 3)),
        ("*", shards([1, 2, 3], 3)),
        ("*", [f"a-{number}-of-12.tfrecord" for number in range(12)]),
        ("*/*", shards(range(2), 2, "day1/a-") + shards(range(3), 3, "day2/a-")),
        ("*/*", shards([0, 1], 4, "host0/a-") + shards([2, 3], 4, "host1/a-")),
        ("*.part", ["a.part", "b.part"]),
    ],
)
def test_whole_sets_are_read(pattern, names):
    make(*names)
    assert read(pattern) == names


def test_each_folders_set_must_be_whole():
    make(*shards(range(2), 2, "day1/a-"), *shards([0], 2, "day2/a-"))
    with pytest.raises(DecodeError, match=r"missing: day2.a-00001-of-00002"):
        read("*/*")


def test_two_stars_reach_any_depth_once():
    names = make("logs/a/b/c/events3", "logs/a/events2", "logs/events1")
    make("logs/.hidden/events4", "logs/a/other")
    assert read("logs/**/events*") == read("**/**/events*") == names
    assert read("logs/*/events*") == names[1:2]
    assert len(read("logs/**")) == 4


@pytest.mark.links
def test_a_link_does_not_repeat_records():
    names = make("run/data")
    Path("latest").symlink_to("run")
    Path("run/loop").symlink_to("..")
    assert read("**/data") == names
    with pytest.raises(DecodeError, match="the same records twice"):
        read("*/data")


@pytest.mark.parametrize("pattern", ["train-[^0].tfrecord", "train-[!0].tfrecord"])
def test_a_negated_class(pattern):
    assert make(*(f"train-{n}.tfrecord" for n in range(3)))[1:] == read(pattern)


def test_a_part_that_exists_is_itself():
    make("run1/a.tfrecord", "top/run1/a.tfrecord")
    assert read("run[1]/*.tfrecord") == ["run1/a.tfrecord"]
    make("run[1]/a.tfrecord", "top/run[1]/a.tfrecord")
    assert read("run[1]/*.tfrecord") == ["run[1]/a.tfrecord"]
    assert read("t*/run[1]/a.tfrecord") == ["top/run[1]/a.tfrecord"]


def test_a_reader_of_one_file_takes_a_pattern_of_one():
    dump(ConfigProto(placement_period=1), "a1.pbtxt")
    assert load("a*", ConfigProto).placement_period == 1
    dump(ConfigProto(), "a2.pbtxt")
    with pytest.raises(ValueError, match=r"a1\.pbtxt, a2\.pbtxt"):
        load("a*", ConfigProto)


@pytest.mark.parametrize(("total", "more"), [(6, ""), (7, " and 1 more")])
def test_five_missing_shards_are_named(total, more):
    make(*shards([0], total))
    named = ", ".join(shards(range(1, 6), total))
    with pytest.raises(DecodeError, match=f"missing: {named}{more};"):
        read("train-*")


@pytest.mark.parametrize(
    ("numbers", "missing"),
    [([1, 3], [2]), ([2, 3], [1]), ([1, 2], [0]), ([0, 1, 3], [2]), ([0, 3], [1, 2])],
)
def test_shards_count_from_one_only_if_the_last_number_is_their_total(numbers, missing):
    make(*shards(numbers, 3))
    with pytest.raises(DecodeError, match=f"missing: {', '.join(shards(missing, 3))};"):
        read("train-*")


def test_a_missing_shard_has_the_width_of_the_others():
    make(*(f"a-{number}-of-12" for number in range(12) if number != 3))
    with pytest.raises(DecodeError, match="missing: a-3-of-12;"):
        read("a-*")


def test_a_last_slash_matches_folders_and_a_dot_hidden_names():
    make("run1/a", "run2", ".run3")
    assert [expanded([one]) for one in ("r*/", ".r*", "*n?")] == [
        ["run1"],
        [".run3"],
        ["run1", "run2"],
    ]
    with pytest.raises(FileNotFoundError, match="no file matches"):
        expanded(["run2/*"])
