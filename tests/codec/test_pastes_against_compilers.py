"""For each generated paste we give the compiler's bytes, or a warning, or a refusal."""

import base64
import random
import re
import sys
from collections import Counter

import pytest

from support import program, run
from tfconfig_msgs import ConfigProto, DecodeError
from tfconfig_msgs.codec._internal import decode
from tfconfig_msgs.codec._source.reader import source_bytes

PASTES_A_TEMPLATE = 6
# Each line declares `c`. The words in capitals are filled in by `filled`, and ¶ breaks a line.
C = r"""
unsigned char c[] = {ITEMS};
static const uint8_t c[COUNT] = {¶ITEMS,¶};
int8_t c[] = {SIGNED}; /* {1, 2} */
uint8_t c[] = {CHARACTERS};
uint8_t c[] = {ZERO_LED};
uint8_t c[COUNT] = "ESCAPED";
uint8_t c[COUNT] = "ESCAPED" "";
uint8_t c[64] = {ITEMS};
uint8_t c[ROOMY] = {ITEMS};
int c[] = {ITEMS};
uint8_t c[] = {ITEMS + 1};
uint8_t c[] = {[2] = ITEMS};
uint8_t c[] = {ITEMS,¶#if 0¶7,¶#endif¶};
uint8_t c[] = {ITEMS,¶# if 0¶7,¶# endif¶};
uint8_t c[] = {ITEMS, // a \¶7,¶};
#if 0¶uint8_t c[] = {ITEMS};¶#else¶uint8_t c[1];c[0] = 1;¶#endif
uint8_t c[] = {ITEMS}; c[0] = 9;
"""
CPP = r"""
std::vector<uint8_t> c{ITEMS};
const std::vector<unsigned char> c = {ZERO_LED};
auto c = std::vector<uint8_t>{ITEMS};
std::vector<uint8_t> c({ITEMS});
std::array<uint8_t, COUNT> c = {{ITEMS}};
std::array<std::int8_t, COUNT> c{SIGNED};
std::array<uint8_t, 64> c{ITEMS};
std::string c("ESCAPED", COUNT);
std::string c{"ESCAPED", COUNT};
auto c = std::string("ESCAPED", 2);
std::string c = "ESCAPED";
std::string c("ESCAPED");
auto c = std::string{"ESCAPED"};
std::string c = {SIGNED};
std::string c = R"(ESCAPED)";
std::string c(16, 3);
std::vector<uint8_t> c(16, 3);
auto c = std::string("ESCAPED", COUNT).substr(1);
"""
GO = r"""
c := []byte{ITEMS}
var c = []uint8{¶ZERO_LED,¶}
c := [...]byte{CHARACTERS}
c := [COUNT]byte{ITEMS}
c := [64]byte{ITEMS}
c := []byte{2: ITEMS}
c := []byte{ITEMS}[1:]
c := []byte("ESCAPED")
c := []byte("ESCAPED" + "é")
c := []byte("UNICODE")
c := []byte(`ESCAPED`)
c := "ESCAPED"
c := append([]byte{ITEMS}, 1)
c := make([]byte, 2, 3)
c, _ := hex.DecodeString("HEX")
c, _ := hex.DecodeString("SPACED")
c, _ := base64.StdEncoding.DecodeString("BASE64")
c, _ := base64.StdEncoding.DecodeString("URLSAFE")
c, _ := base64.URLEncoding.DecodeString("URLSAFE")
c, _ := base64.URLEncoding.DecodeString("BASE64")
"""
RUST = r"""
let c: Vec<u8> = vec![ITEMS];
let c: [u8; COUNT] = [ZERO_LED];
const c: &[u8] = &[ITEMS];
let c: &[i8] = &[SIGNED];
let c = b"ESCAPED";
let c = b"ESCAPED".to_vec();
let c = b"ESCAPED\012";
let c = br"ESCAPED";
let c = vec![16u8; 3];
let c: &[u8] = &[ITEMS][1..];
let c: [u8; COUNT] = [ITEMS].map(|b: u8| !b);
let c: &[u8] = &[ITEMS, #[cfg(any())] 7];
"""
JAVA = r"""
byte[] c = {SIGNED};
final byte c[] = new byte[] {CAST};
byte[] c = {ZERO_LED_CAST};
byte[] c = new byte[3];
byte[] c = {CAST, 1 << 2};
byte[] c = "ESCAPED".getBytes(StandardCharsets.ISO_8859_1);
byte[] c = "ESCAPED\u0041".getBytes(StandardCharsets.ISO_8859_1);
byte[] c = "ESCAPED".getBytes(StandardCharsets.UTF_16);
byte[] c = "ESCAPED".getBytes();
byte[] c = "a\u005cn".getBytes();
byte[] c = Base64.getDecoder().decode("BASE64");
byte[] c = java.util.Base64.getDecoder().decode(String.join("", "BASE64", ""));
byte[] c = Arrays.copyOf(new byte[] {SIGNED}, 1);
"""
CSHARP = r"""
byte[] c = {ITEMS};
var c = new byte[] {ZERO_LED};
var c = new byte[COUNT] {CAST};
sbyte[] c = {SIGNED};
var c = new byte[3];
var c = new byte[] {ITEMS}.Reverse();
var c = Convert.FromBase64String("BASE64");
var c = Encoding.UTF8.GetBytes("ESCAPED");
var c = Encoding.ASCII.GetBytes("UNICODE");
var c = Encoding.UTF8.GetBytes("\x10\012");
var c = Encoding.UTF8.GetBytes(@"ESCAPED");
var c = Encoding.Unicode.GetBytes("ESCAPED");
"""
JS = r"""
const c = new Uint8Array([ITEMS]);
let c = Buffer.from([ZERO_LED]);
const c = Int8Array.of(SIGNED);
const c = [ITEMS];
const c = new Uint8Array([CHARACTERS]);
const c = new Uint8Array(3);
const c = new Uint8ClampedArray([SIGNED]);
const c = new Uint8Array([ITEMS]).slice(1);
const c = new Uint8Array([ITEMS]).reverse();
const c = Buffer.from("ESCAPED");
const c = Buffer.from("ESCAPED", "latin1");
const c = Buffer.from("ESCAPED\a", "latin1");
const c = Buffer.from("ESCAPEDé", "binary");
const c = Buffer.from("UNICODE", "utf16le");
const c = Buffer.from("HEX");
const c = Buffer.from('HEX', 'hex');
const c = Buffer.from("0xHEX", "hex");
const c = Buffer.from("SPACED", "hex");
const c = Buffer.from("URLSAFE", "base64");
"""
PYTHON = r"""
c = bytes([ITEMS])
c = bytearray((ITEMS,))
c = [ITEMS]
c = b"ESCAPED"
c = (b"ESCAPED"¶  b"ESCAPED")
c = b"ESCAPED"¶b"ESCAPED"
c = b"ESCAPED\?"
c = b"UNICODE"
c = b"HEX"
c = rb"ESCAPED"
c = b"ESCAPED"[::-1]
c = b"ESCAPED" * 2
c = bytes("ESCAPED", "utf-8")
c = bytes("ESCAPED", "latin1")
c = "ESCAPED".encode("utf-16")
c = bytes(3)
c = bytes({ITEMS})
c = bytes(sorted([ITEMS]))
c = bytes([ITEMS // 2¶])
c = [ITEMS // 2¶]
c = bytes.fromhex("SPACED")
c = base64.b64decode("BASE64")
c = base64.b64decode("____BASE64")
c = base64.urlsafe_b64decode("URLSAFE")
"""
# Our name for it; the templates; the file; the program; what prints `c`; the commands.
LANGUAGES = {
    "C": (
        "c",
        C,
        "main.c",
        "#include <stdint.h>\n#include <stdio.h>\nenum { ROOMY = 64 };\nint main(void) {\n@\n}",
        'for (unsigned i = 0; i < sizeof c; i++) printf("%02x", ((uint8_t *) c)[i]); puts("");',
        ["gcc -w main.c -o main", "./main"],
    ),
    "C++": (
        "c",
        CPP,
        "main.cc",
        "#include <array>\n#include <cstdint>\n#include <cstdio>\n#include <string>\n#include <vector>\nint main() {\n@\n}",
        'for (auto b : c) printf("%02x", b & 255); puts("");',
        ["g++ -w main.cc -o main", "./main"],
    ),
    "Go": (
        "go",
        GO,
        "main.go",
        'package main\nimport ("encoding/base64"; "encoding/hex"; "fmt")\nfunc main() {\n@\n}',
        'fmt.Printf("%x\\n", c)',
        ["go run main.go"],
    ),
    "Rust": (
        "rust",
        RUST,
        "main.rs",
        "fn main() {\n@\n}",
        'for b in c.iter() { print!("{:02x}", b); } println!();',
        ["rustc -A warnings main.rs", "./main"],
    ),
    "Java": (
        "java",
        JAVA,
        "Main.java",
        "import java.nio.charset.*; import java.util.*;\nclass Main { public static void main(String[] a) {\n@\n} }",
        'for (byte b : c) System.out.printf("%02x", b); System.out.println();',
        ["javac Main.java", "java -Dfile.encoding=UTF-8 -cp . Main"],
    ),
    "C#": (
        "csharp",
        CSHARP,
        "Main.cs",
        "using System; using System.Linq; using System.Text;\nclass P { static void Main() {\n@\n} }",
        'foreach (var b in c) Console.Write(b.ToString("x2")); Console.WriteLine();',
        ["mcs Main.cs", "mono Main.exe"],
    ),
    "JavaScript": (
        "js",
        JS,
        "main.js",
        "@",
        "console.log(Buffer.from(c).toString('hex'));",
        ["node main.js"],
    ),
    "Python": (
        "python",
        PYTHON,
        "main.py",
        "import base64\n@",
        "print(bytes(c).hex())",
        ["python -W ignore main.py"],
    ),
}


def payload(rng):
    """A config's bytes, or any bytes, so that a misread cannot hide behind a failed parse."""
    if rng.random() < 0.5:
        return bytes(
            rng.choices(b"\0\0\x03\x07\n\x10\"'\\017CGaf\x7f\x80\xc8\xfb\xff", k=rng.randint(3, 9))
        )
    config = ConfigProto(
        device_count={rng.choice(["CPU", "GPU"]): rng.randrange(3)},
        intra_op_parallelism_threads=rng.choice([4, 10, 48, 200]),
    )
    return config.SerializeToString()


def escaped(data, language, rng):
    """The inside of a string. Some escapes run into the next character, as people's do."""
    styles = {"java": ["\\{:o}", "\\{:03o}"], "csharp": ["\\x{:02x}"], "rust": ["\\x{:02x}"]}
    pieces = []
    for byte in data:
        piece = rng.choice(styles.get(language, ["\\x{:02x}", "\\x{:02X}", "\\{:03o}"])).format(
            byte
        )
        if byte == 10:
            piece = "\\n"
        elif byte < 128 and chr(byte).isalnum() and rng.random() < 0.7:
            piece = chr(byte)
        pieces.append(piece)
    return rng.choice(["", '" "'] if language == "c" else [""]).join(pieces)


def filled(template, language, rng):
    data = payload(rng)
    numbers = [rng.choice(["{}", "0x{:02x}", "0x{:X}"]).format(byte) for byte in data]
    zero_led = [f"0{byte % 64:o}" for byte in data]
    words = {
        "ITEMS": ", ".join(numbers),
        "SIGNED": ", ".join(str(byte - 256 if byte > 127 else byte) for byte in data),
        "CAST": ", ".join(f"(byte) {number}" for number in numbers),
        "ZERO_LED_CAST": ", ".join(f"(byte) {number}" for number in zero_led),
        "ZERO_LED": ", ".join(zero_led),
        "CHARACTERS": ", ".join(f"'\\x{byte:02x}'" for byte in data),
        "COUNT": str(len(data)),
        "ESCAPED": escaped(data, language, rng),
        "UNICODE": "".join(f"\\u{byte:04x}" for byte in data),
        "HEX": data.hex(),
        "SPACED": data.hex(" "),
        "BASE64": base64.b64encode(data).decode(),
        "URLSAFE": base64.urlsafe_b64encode(data).decode(),
        "¶": "\n",
    }
    return re.sub("|".join(words), lambda word: words[word[0]], template)


def outcome(paste, language, expected):
    notes = []
    try:
        data = source_bytes(paste, language or "", (), notes)
    except DecodeError:
        return "refused"
    if notes:
        return "warned"
    assert data == expected, paste
    return "read"


def require_no_misread_config(paste, language, expected):
    """The whole way, with the detection of the format."""
    try:
        decoded = decode(paste, ConfigProto, None, language)
    except DecodeError:
        return
    assert decoded.notes or decoded.source == expected, paste


@pytest.mark.parametrize("name", LANGUAGES)
def test_no_silent_misread(name, tmp_path):
    language, templates, file, outline, printer, commands = LANGUAGES[name]
    rng = random.Random(name)
    lines = templates.strip().splitlines() * PASTES_A_TEMPLATE
    pastes = [filled(template, language, rng) for template in lines]
    block = "{}\n{}" if language == "python" else "{{\n{}\n{}\n}}"
    body = "\n".join(block.format(paste, printer) for paste in pastes)
    (tmp_path / file).write_text(outline.replace("@", body), encoding="utf-8")
    for command in commands:
        tool, *arguments = command.split()
        path = {"python": sys.executable, "./main": tmp_path / "main"}.get(tool) or program(tool)
        output = run(path, *arguments, cwd=tmp_path)

    counts = Counter()
    for paste, line in zip(pastes, output.splitlines(), strict=True):
        for by_extension in language, None:
            counts[outcome(paste, by_extension, bytes.fromhex(line))] += 1
            require_no_misread_config(paste, by_extension, bytes.fromhex(line))
    print(name, dict(counts))
    assert counts["read"] > counts.total() / 4
    assert counts["warned"] + counts["refused"] > 0
