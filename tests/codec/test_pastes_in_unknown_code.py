"""One array or string under a declaration, a prompt or a wrapper that is in no table."""

import base64
import json
import re
import warnings
from itertools import product

import pytest

from support import DATA
from tfconfig_msgs import ConfigProto, DecodeError, FormatWarning, loads

PASTES = (DATA / "pastes/unknown_declarations.jsonl").read_text().splitlines()
# A NUL, and a byte above 0x7f.
CONFIG = ConfigProto(device_count={"GPU": 0}, intra_op_parallelism_threads=200)
WIRE = b"\x0a\x07\x0a\x03GPU\x10\x00\x10\xc8\x01"
SPELT = {
    "ITEMS": ", ".join(map(str, WIRE)),
    "CASTS": ", ".join(f"unchecked((byte) {byte})" for byte in WIRE),
    "CHARACTERS": ", ".join(f"'\\x{byte:02x}'" for byte in WIRE),
    "ESCAPED": "".join(f"\\x{byte:02x}" for byte in WIRE),
    "OCTAL": "".join(f"\\{byte:03o}" for byte in WIRE),
    "SPACED": WIRE.hex(" "),
    "DIGITS": WIRE.hex(),
    "BASE64": base64.b64encode(WIRE).decode(),
}
# Each declaration of a language is tried with each of its values, at the `%s`.
LANGUAGES = {
    "python": (
        [
            "C: Annotated[bytes, Len(2, 99)] = %s",
            'settings["session"] = %s',
            "In [2]: c.SerializeToString()\nOut[2]: %s",
            "try:\n    C: Final = %s\nexcept E:\n    pass",
            "c = ConfigProto()\nc.MergeFromString(%s)",
            "sess_config=io.BytesIO(%s)",
        ],
        ['b"ESCAPED"', "(ITEMS,)", 'bytes.fromhex("SPACED")', 'bytes("ESCAPED", "latin1")'],
    ),
    "c": (
        ['char c[2 * N] __attribute__((section(".a"))) = %s;', "struct A { char c[N] = %s; };"],
        ["{ITEMS}", "{CHARACTERS}", '"OCTAL"'],
    ),
    "go": (
        ["o := tf.SessionOptions{\nConfig: %s,\n}", 'm["c"] = %s'],
        ['[]byte("ESCAPED")', 'mustHex("DIGITS")'],
    ),
    "rust": (
        ["pub(in crate::a) const C: Bytes = %s;", "lazy_static! { static ref C: Vec<u8> = %s; }"],
        ['*b"ESCAPED"', "vec![ITEMS]", 'hex!("SPACED")'],
    ),
    "java": (
        ['@SuppressWarnings("rawtypes")\nvolatile byte[] c = %s;', "static { C = %s; }"],
        [
            '"OCTAL".getBytes(ISO_8859_1)',
            'Base64.getDecoder().decode(String.join("", "BASE64", ""))',
            'Base64.getDecoder().decode("BASE64".getBytes())',
        ],
    ),
    "csharp": (
        ["public byte[] C { get; } = %s;", "fixed (byte* p = %s) { }"],
        ["new[] {CASTS}", 'Encoding.Latin1.GetBytes("ESCAPED")'],
    ),
    "js": (
        ["const o = {config: %s};", "@Input() c = %s;"],
        ["[ITEMS]", 'Buffer.from("DIGITS", "hex")', 'Buffer.from("ESCAPED", "binary")'],
    ),
    None: (["$this->c = %s;", "(def c %s)", "irb(main):001:0> %s"], ['"ESCAPED"', '"BASE64"']),
}
GENERATED = [
    (language, declaration % value)
    for language, (declarations, values) in LANGUAGES.items()
    for declaration, value in product(declarations, values)
]


def read_with_a_warning(paste, format=None):
    with pytest.warns(FormatWarning):
        return loads(paste, ConfigProto, format)


@pytest.mark.parametrize("line", PASTES)
def test_three_threads(line):
    paste = json.loads(line)
    for data in paste, paste.encode():
        assert read_with_a_warning(data) == ConfigProto(intra_op_parallelism_threads=3)


@pytest.mark.parametrize(("language", "template"), GENERATED)
def test_any_declaration_takes_any_value(language, template):
    paste = re.sub("|".join(SPELT), lambda word: SPELT[word[0]], template)
    assert read_with_a_warning(paste) == read_with_a_warning(paste, language) == CONFIG


@pytest.mark.parametrize(
    ("paste", "wire"),
    [
        ("alignas(8) char c[] = {020, 010};", b"\x10\x08"),
        (r'[[maybe_unused]] std::string c("\x10\x00\x28\x02", 4);', b"\x10\x00\x28\x02"),
        (r'my $c = "\x22\x02é";', b"\x22\x02\xc3\xa9"),
        (r'hex_config: Final = b"\x10\x03"', b"\x10\x03"),
        (r'my $c = "\x10\x03"; print("done");', b"\x10\x03"),
        ('char c[] = {16, 3};\nif (error) { text = "bad"; }', b"\x10\x03"),
        ('Base64.getDecoder().decode("EAM")', b"\x10\x03"),
        ('C: Final = b""', b""),
        ('self.config = b""', b""),
        ("alignas(8) uint8_t c[] = {};", b""),
    ],
)
def test_the_bytes(paste, wire):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FormatWarning)
        assert loads(paste, ConfigProto) == ConfigProto.FromString(wire)


@pytest.mark.parametrize(
    ("paste", "cause"),
    [
        (r'C: Final = head + b"\x10\x03"', "found `+`"),
        (r'C: Final = b"\x10\x03"[::-1]', "found `[`"),
        (r'settings["session"] += b"\x10\x03"', "found `+`"),
        (r'$c .= "\x10\x03";', "found `.`"),
        (r'my $c = $head . "\x10\x03";', "found `.`"),
        (r'my $c = "\x10\x03" x 2;', "found `2`"),
        (r'alignas(8) char c[] = "\x10\x03" REST;', "found `REST`"),
        (r'alignas(8) char c[] = HEAD "\x10\x03";', "found `HEAD`"),
        ("alignas(8) char c[] = {16, threads};", "`threads` is not a number"),
        ("char c[] = {PAIR(16, 3), rest};", "is not a number"),
        ("unsafe { byte[] c = {16, 3}; c[1] = 4; }", "nothing is evaluated"),
        ("unsafe { byte[] c = {16, 3}; byte[] d = {16, 4}; }", "nothing is evaluated"),
        ("alignas(8) char c[] = {16, 3,\n#if 0\n40, 2,\n#endif\n};", "preprocessor"),
        (r'my $c = "\x10\x03"; my $d = "\x10\x04";', "a second array or string"),
        ('C: Final = b"\\x10\\x03"\nd = b"\\x10\\x04"', "a second array or string"),
        (r'C: Final = pick(b"\x10\x03", b"\x10\x04")', "nothing is evaluated"),
        (r'C: Final = rb"\x10\x03"', "a raw string"),
        (r'[A] byte[] c = Encoding.UTF8.GetBytes(@"\x10\x03");', "a raw string"),
        (r'alignas(8) std::string c = "\x10\x00\x28\x02";', "ends at the first NUL"),
        (r'absl::string_view c = "\x10\x00\x28\x02";', "ends at the first NUL"),
        (r'alignas(8) char c[] = "\n\x07\n\x03CPU\x10\x02";', "in its own way"),
        (r'pub(super) static C: &[u8] = b"\x10\012";', "in its own way"),
        (r'C: Final = "\x10\xc8\x01".encode()', "above 0x7f"),
        (r'@A byte[] c = "\020\310\001".getBytes();', "above 0x7f"),
        (r'C: Final = bytes("\x22\x02é", "latin1")', "depend on the encoding"),
        (r'@A byte[] c = "\020\003".getBytes(UTF_16);', "other bytes"),
        ("alignas(8) std::vector<uint8_t> c(16, 3);", "a count and a value"),
        ('os.environ["CUDA_VISIBLE_DEVICES"] = ""', "this is a program"),
        ("self.buffer = []", "this is a program"),
        ('data = b""\nc = ConfigProto()', "this is a program"),
        ('os.environ["SEED"] = "1003"\nc = ConfigProto()', "this is a program"),
        ('ConfigProto.newBuilder().addDeviceFilters("1003").build()', "this is a program"),
        (r'// C: Final = b"\x10\x03"', "commented out"),
        ('gpu_option { visible_device_list: "a = [1]" }', "did you mean `gpu_options`?"),
    ],
)
def test_near_misses_are_refused(paste, cause):
    with pytest.raises(DecodeError, match=re.escape(cause)):
        loads(paste, ConfigProto)


def test_unsigned_alone_is_no_byte():
    for clean in "unsigned char c[] = {16, (unsigned) 3};", "signed const char c[] = {16, 3};":
        assert loads(clean, ConfigProto).intra_op_parallelism_threads == 3
    with pytest.warns(FormatWarning):
        loads("unsigned c[] = {16, 3};", ConfigProto)


@pytest.mark.parametrize("format", [None, "c"])
def test_a_character_is_no_string_with_a_length(format):
    assert loads(r'std::string c{"\x10\x01", 2};', ConfigProto, format).intra_op_parallelism_threads
    with pytest.raises(DecodeError, match="a character, and no string"):
        loads(r"std::string c{'\x10', 1};", ConfigProto, format)
