"""`visible_device_list` in TensorFlow's real parser, which a CPU build has but never calls."""

import ctypes
import itertools
import re
from pathlib import Path

import tensorflow as tf

from support import program, run
from tfconfig_msgs import ConfigProto, check

CALLER = """
#include <cstring>
#include <new>
#include <string>
#include <string_view>
#include <vector>

// Room for that of any release. The destructor has it returned through memory, as theirs is.
struct Status { long words[8]; ~Status() {} };
using Parser = Status(const std::string&, int, std::vector<int>*, std::string_view);

extern "C" int accepts(Parser* parse, const char* list, int gpus) {
  std::vector<int> ids, all;
  long result[8] = {}, success[8] = {};
  new (result) Status(parse(list, gpus, &ids, ""));
  new (success) Status(parse("", gpus, &all, ""));
  return std::memcmp(result, success, sizeof result) == 0;
}
"""
# `check` also takes "+1", which only 2.10 refuses.
ENTRIES = ["0", "1", " 1 ", "2", "-1", "-2", "", "a", "0.0", "GPU:0", "gpu:0", "gpu:7", "0:1"]
ENTRIES += [":1", "GPU:", "GPU:-1", "a:b:0", str(2**31)]


def test_errors_are_the_lists_that_the_parser_refuses(tmp_path):
    path = Path(tf.__file__).with_name("libtensorflow_framework.so.2")
    symbols = run(program("nm"), "-D", "--defined-only", path)
    (symbol,) = re.findall(r"_Z\w+22ParseVisibleDeviceListERK\w+", symbols)
    (tmp_path / "caller.cc").write_text(CALLER)
    run(program("g++"), "-std=c++17", "-shared", "-fPIC", "caller.cc", "-o", "c.so", cwd=tmp_path)
    parser, accepts = ctypes.CDLL(str(path))[symbol], ctypes.CDLL(str(tmp_path / "c.so")).accepts

    lists = ENTRIES + [",".join(pair) for pair in itertools.product(ENTRIES, repeat=2)]
    accepted = {text for text in lists if accepts(parser, text.encode(), 2)}
    assert "0,1" in accepted and "0,0" not in accepted

    def has_error(text):
        config = ConfigProto(gpu_options={"visible_device_list": text})
        return any(f.severity == "error" for f in check(config, gpus=2, tensorflow=tf.__version__))

    assert [text for text in lists if has_error(text) == (text in accepted)] == []
