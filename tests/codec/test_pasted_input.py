"""What people paste, read as a ConfigProto with no format named."""

import re

import pytest

from tfconfig_msgs import (
    ConfigProto,
    DecodeError,
    FormatWarning,
    MemoryStats,
    SessionMetadata,
    dumps,
    loads,
)
from tfconfig_msgs.pb.cost_graph_pb2 import CostGraphDef

THREE_THREADS = r"""
uint8_t opts[2] = {0x10, 0x3}; // 3 threads
[]byte{16, 3}
vec![16u8, 3]
new byte[] {(byte) 0x10, 3}
['0x10', '0x3']
b'\x10\x03'
[]byte("\x10\x03")
0x1003
10 03
0X10 0X03 # threads
10:03
\x10\x03
16, 3
0x10, 0x3,
EAM=
EAM
char c[] = {020, 03};
/* {1, 2} */ static const char c[] = "\x10" "\003";
std::vector<uint8_t> config{0x10, static_cast<uint8_t>(3)};
std::array<uint8_t, 2> config = {0x10, 0x03};
unsigned char a[] = {0x10, 0x03}; unsigned int a_len = 2;
opts := [...]byte{0x10, 3}
var opts = [2]byte{0x10, '\x03'}
const C: &'static [u8] = &[0x10_u8, 0b11];
let c: [u8; 2] = [16 as u8, 3];
let c = b"\x10\x03".to_vec();
private static final byte[] CONFIG = new byte[]{0x10, (byte) 3};
var c = new byte[2] { 0x10, unchecked((byte)3) };
byteArrayOf(0x10, 0x03.toByte())
const c = Uint8Array.of(16, 3)
Buffer.from('1003', 'hex')
config: bytes = bytes.fromhex("10 03")
base64.b64decode("EAM=")
bytearray([16, 3])
"0x1003"
"1003"
CONFIG_B64 = "EAM="
#define CONFIG {0x10, 0x03}
#define CONFIG "\x10\x03"
#[rustfmt::skip] const C: &[u8] = &[16, 3];
use tensorflow::{Session}; let c = [16, 3];
"use strict"; const c = [16, 3];
public class A { static byte[] c = {16, 3}; }
func main() { opts := &tf.SessionOptions{Config: []byte{16, 3}} }
Config: []byte{16, 3},
intra_op_parallelism_threads: 3 # a = [1]
goo.gle/debugstr   intra_op_parallelism_threads: 3
{"intraOpParallelismThreads": 3}
{"intra_op_parallelism_threads": 3, "log_device_placement": False}
char c[3] = "\x10\x03";
config_proto = "\020\003"
config_proto = "\x10\x03"
%0 = "tf.PartitionedCall"(%a) {config = "", config_proto = "\10\03", f = @f} : () -> ()
ffmpeg -i a.mp4 -vf dnn_processing=model=m.pb:backend_configs=sess_config=0x1003:input=x b.mp4
extern "C" const uint8_t c[] = {16, 3};
tf.SessionOptions{Config: []byte{16, 3},}
base64.b64decode(b"EAM=")
u'\x10\x03'
self.config = b"\x10\x03"
b'''\x10\x03'''
"""


@pytest.mark.parametrize("text", THREE_THREADS.strip().splitlines())
def test_three_threads(text):
    expected = ConfigProto(intra_op_parallelism_threads=3)
    assert loads(text, ConfigProto) == loads(f"\n{text}\n".encode(), ConfigProto) == expected


@pytest.mark.parametrize("text", ["# note\rintra_op_parallelism_threads: 3", "# note\r1003"])
def test_a_comment_ends_at_a_carriage_return(text):
    assert loads(text, ConfigProto).intra_op_parallelism_threads == 3


def test_signed_bytes():
    latin1 = (
        r'Buffer.from("\x10\xc8\x01", "latin1")',
        r'"\020\310\001".getBytes(StandardCharsets.ISO_8859_1)',
    )
    for text in "{16, -56, 1}", *latin1:
        assert loads(text, ConfigProto) == ConfigProto(intra_op_parallelism_threads=200)


def test_comments_and_guards_are_no_conditions():
    header = "#ifndef C_H\n#define C_H\n#include <stdint.h>\nuint8_t c[] = {16, 3};\n#endif\n"
    assert loads(header, ConfigProto).intra_op_parallelism_threads == 3
    python = "c = bytes([\n16, #if you like\n3, # 6 // 2\n])"
    assert loads(python, ConfigProto, "python").intra_op_parallelism_threads == 3
    assert loads("[16, 3 // threads\n]", ConfigProto).intra_op_parallelism_threads == 3


@pytest.mark.parametrize("language", ["c", "go", "python"])
@pytest.mark.parametrize("text", ["sess_config=0x1004", 'config_proto = "\\10"', "Using config: {"])
def test_a_string_in_our_comment_is_no_form(language, text):
    config = ConfigProto(device_filters=[text])
    assert loads(dumps(config, language), ConfigProto) == config


def test_several_lines():
    text = """
    #include <stdint.h>
    uint8_t config[] =
    {
        0x0a, 0x07,  /* device_count { */
        0x0a, 3, 'G', 'P', 'U',  // key
        0x10, 0x00,
    };"""
    assert loads(text, ConfigProto) == ConfigProto(device_count={"GPU": 0})
    assert loads('c = (b"\\n\\x07\\n\\x03GPU"\n  b"\\x10\\x00")', ConfigProto).device_count == {
        "GPU": 0
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{0x10, threads}", "line 1, column 8: `threads` is not a number"),
        ("0x0310", "the reversed bytes do parse"),
        ("32 02 20 01 00 00", "zero padding"),
        ("0a 07 0a 03 47 50 55 10 00 00 00", "the first 9 parse"),
        (b"\x10\x03\n", "line break"),
        (
            "allow_growth: true",
            "line 1, column 1: ConfigProto has no field `allow_growth`; did you mean `gpu_options.allow_growth`?",
        ),
        (
            "gpu_options { allow_grwoth: true }",
            "line 1, column 15: GPUOptions has no field `allow_grwoth`; did you mean `allow_growth`?",
        ),
        ("gpuOptions { }", "did you mean `gpu_options`?"),
        ("intra_op_parallelism_threads = 4", "line 1, column 30: use `:`"),
        ('device_filters = ["a"]', "use `:`"),
        ("gpu_options.allow_growth: true", "nested braces"),
        ("// note\nplacement_period: 1", "comments start with `#`"),
        ("graph_options { optimizer_options { global_jit_level: on_1 } }", "did you mean `ON_1`?"),
        ("placement_period: 1 placement_period: 2", "multiple"),
        ('{"allowGrowth": true}', "did you mean `gpu_options.allow_growth`?"),
        ('{"placement_period": 1, "placement_period": 2}', "given twice"),
        ('{"placement_period": 1,}', "line 1, column 2"),
        ('{"placement_period": 1, "placementPeriod": 2}', "given twice"),
        ('{"graph_options": {"rewrite_options": {"remapping": false}}}', "has no value `false`"),
        ('{"graph_options": {"rewrite_options": {"remapping": 1.9}}}', "has no value `1.9`"),
        (r'{"graph_options": {"rewrite_options": {"remapping": "\ud800"}}}', "has no value"),
        ('{"gpu_options": {"per_process_gpu_memory_fraction": true}}', "does not take true"),
        ('{"gpu_options": []}', "is an object"),
        (r'{"\ud800": 1}', "surrogates"),
        ("device_count { GPU: 0 }", "key: ... value: ..."),
        (",", "no form that is read; paste one array or string"),
        ("[16 3]", "put commas"),
        ("{16, 3,\n#if 0\n40, 8,\n#endif\n}", "preprocessor"),
        ("bytes([16,\n8 // 2,\n])", "division"),
        (r"rb'\x10\x03'", "a raw string"),
        (r'Buffer.from("\x10\xc8\x01")', "above 0x7f"),
        (r'"\020\310\001".getBytes()', "above 0x7f"),
        ("auto c = std::vector<uint8_t>(16, 3);", "a count and a value"),
        ("{16, 256}", "does not fit in a byte"),
        ("{16, -129}", "does not fit in a byte"),
        ("{16, 1 + 2}", "`1 + 2` is not a number"),
        ("{16, 3.}", "`3.` is not a number"),
        ("{16,, 3}", "no number before this comma"),
        ("{16, 3", "never closed"),
        ("{16, 010}", "could be octal"),
        ("['10', '03']", "needs 0x"),
        ("[16, 3] + rest", "found `+`"),
        ("head + [16, 3]", "found `+`"),
        ("b'\\x10\\x03' * 2", "found `*`"),
        ("bytes([16, 3])[::-1]", "found `[`"),
        ("2 * [16, 3]", "found `2`"),
        ("{16, .3}", "`.3` is not a number"),
        ("vec![16; 2]", "not a number"),
        ("a = [16, 3]\nb = [16, 4]", "line 2, column 1: a second array"),
        ('char c[] = "\\n\\x07\\n\\x03CPU\\x10\\x02";', "reads `\\x03C` in its own way"),
        (r'let c = b"\x10\012";', r"reads `\012` in its own way"),
        (r'Buffer.from("\x10\a")', r"reads `\a` in its own way"),
        (r'c = b"\u0010\x03"', "is not that of a byte"),
        ('Buffer.from("10 03", "hex")', "not plain hex"),
        ('base64.b64decode("EP_-AQ==")', "not standard base64"),
        ('Buffer.from("\\x10é", "latin1")', "depend on the encoding"),
        ('c = b"\\x10\\x03"\nb"\\x28\\x02"', "a second array"),
        ('"""\\x22\\x04a""b"""', "triple quotes"),
        ("[16, 3, final]", "`final` is not a number"),
        ("char c[] = {16, 3, // a\\\n40, 2,\n};", "preprocessor"),
        ("c = [16, 8 // 2\n]", "division"),
        ("sizes = [16, 3]\nc = ConfigProto(placement_period=-1)", "this is a program"),
        ("config.gpu_options.allow_growth = True", "this is a program"),
        ("ConfigProto.newBuilder().setPlacementPeriod(1).build()", "this is a program"),
        ("f();" * 200 + "c = [16, 3]", "this is a program"),
        ("allow_growth = true", "did you mean `gpu_options.allow_growth`?"),
        ("/* {16, 3} */", "commented out"),
        ("0000000 0310\n0000002", "a dump with offsets"),
        ("---\nplacement_period: 1", "this is YAML"),
        ("sess_config=4099", "takes 0x"),
        ("options=sess_config=0x1003&sess_config=0x1004", "but found 2"),
        ("Using config: {'_session_config': None, '_service': None}", "holds no config"),
        ("Using config: {'_session_config': placement_period: 1", "cut short"),
        ("{'placement_period': 1 + 2}", "only plain values"),
        ("{'placement_period': " + "1-" * 50_000 + "1}", "only plain values"),
        ("{'placement_period': 0x" + "f" * 5000 + "}", "only plain values"),
        ("{'placement_period': 1", "not a valid dict"),
        ("{'gpu_options': {[]: 1}}", "not a valid dict"),
        ("{'gpu_options': " * 101, "more than 100 deep"),
        ("{'gpu_options': {'allow_grwoth': True}}", "gpu_options: GPUOptions has no field"),
        ("16 3", "odd number of hex digits"),
        ("40, 10", "could be numbers or hex"),
        ("placement_period: 1".encode("utf-16"), "not UTF-8"),
        ("# \xe9\nplacement_period: 1".encode("latin-1"), "not UTF-8"),
    ],
    ids=lambda value: ascii(value)[:60],
)
def test_errors_name_the_cause(text, message):
    with pytest.raises(DecodeError, match=re.escape(message)):
        loads(text, ConfigProto)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("08 03", "unknown fields: <unknown field 1>"),
        ("62 02 28 01", "session_inter_op_thread_pool[0].<unknown field 5>"),
        ("int c[] = {0x10, 3};", "type or wrapper is unknown"),
        ("bytes(reversed([16, 3]))", "type or wrapper is unknown"),
        ("np.array([16, 3], dtype=np.uint8)", "type or wrapper is unknown"),
        ("uint8_t c[SIZE] = {16, 3};", "type or wrapper is unknown"),
        ('const char *c = "1003";', "as hex or base64"),
        (r'std::string c("\x10\x03", 3);', "declared with 3 bytes but lists 2"),
        ("#ifndef C_H\n#define C_H\n# if 0\nchar c[] = {16, 3};\n# endif\n#endif", "preprocessor"),
        ("std::array<uint8_t, 6> c = {0x10, 3};", "declared with 6 bytes"),
        ("char c[] = {16, 3, 40, 2}; int c_len = 2;", "declared with 2 bytes but lists 4"),
        ("uint8_t c[4] = {0x10, 3};", "declared with 4 bytes but lists 2"),
        ("uint8_t c[] = {0x10, 3};\nc[1] = 4;", "line 2, column 1: ignored code"),
    ],
)
def test_suspect_input_loads_with_a_warning(text, message):
    with pytest.warns(FormatWarning, match=re.escape(message)) as caught:
        loads(text, ConfigProto)
    assert caught[0].filename == __file__


def test_the_language_settles_a_leading_zero():
    assert loads("{16, 010}", ConfigProto, "java").intra_op_parallelism_threads == 8
    assert loads("[16, 010]", ConfigProto, "rust").intra_op_parallelism_threads == 10


def test_binary_without_control_bytes():
    name = "/job:localhost/replica:0/task:0/device:CPU:0"
    assert loads(b'",' + name.encode(), ConfigProto).device_filters == [name]
    assert loads(b"(0", ConfigProto).inter_op_parallelism_threads == 48
    with pytest.raises(DecodeError, match="text or binary"):
        loads(b"\n\nname: 'ab'", SessionMetadata)


@pytest.mark.parametrize(
    ("cls", "text", "successor"),
    [
        (MemoryStats, "host_temp_memory_size: 1", "temp_memory_size"),
        (MemoryStats, "host_persistent_memory_size: 1", "persistent_memory_size"),
        (MemoryStats, "host_persistent_tensor_alloc_ids: 1", "persistent_tensor_alloc_ids"),
        (CostGraphDef, "node { host_persistent_memory_size: 1 }", "persistent_memory_size"),
        (
            ConfigProto,
            "graph_options { rewrite_options { optimize_tensor_layout: true } }",
            "layout_optimizer",
        ),
        (
            ConfigProto,
            'graph_options { rewrite_options { memory_optimizer_target_node_name_prefix: "" } }',
            "memory_optimizer_target_node_name_scope",
        ),
        (
            ConfigProto,
            "graph_options { skip_common_subexpression_elimination: true }",
            "optimizer_options.do_common",
        ),
    ],
)
def test_former_names_say_what_replaced_them(cls, text, successor):
    with pytest.raises(DecodeError, match=f"replaced by `{successor}"):
        loads(text, cls)
