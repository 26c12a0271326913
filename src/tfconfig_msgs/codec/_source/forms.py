"""The forms of source code that are read. docs/formats.md lists the examples.

In a pattern `a|b` is either token, and `a?` may be left out. NAME is a variable, BYTE a type of one
byte, and LIST the elements. STRING is one or more joined strings, BYTES the same with `b`,
and STRINGS strings between commas. SIZE is the number of bytes, and ROOM also allows C's terminator.
"""

# ruff: noqa: E501

from collections.abc import Callable
from typing import NamedTuple

from tfconfig_msgs.codec._source.values import Value


class Form(NamedTuple):
    pattern: str
    example: str
    read: Callable[[Value], bytes] = Value.elements


# What may stand before a form of that language, besides `NAME =` and `return`.
DECLARATIONS = {
    "c": ["auto NAME =", "vector<BYTE> NAME =", "string NAME ="],
    "csharp": ["var NAME =", "BYTE[] NAME = >?", "ReadOnlySpan<BYTE> NAME = >?", "string NAME ="],
    "go": ["NAME :=", "NAME, NAME :=", "var NAME =", "var NAME []BYTE =", "Config:"],
    "java": ["var|String|ByteString NAME =", "BYTE[] NAME =", "byte NAME[] ="],
    "js": ["let|var NAME =", "let|var? NAME: Uint8Array|Buffer ="],
    "kotlin": ["val|var NAME =", "val|var NAME: ByteArray|UByteArray ="],
    "python": ["NAME: bytes|bytearray|str ="],
    "rust": ["let NAME =", "let? NAME: &?[BYTE ;? SIZE?] =", "let NAME: Vec<BYTE> ="],
    "scala": ["val|var NAME =", "val|var NAME: Array[BYTE] ="],
    "swift": ["let|var NAME: [BYTE] ="],
}

# The first row that fits is read. Those of no language stand alone, with no declaration.
FORMS = {
    "": [
        Form("{LIST}", "{16, 3}"),
        Form("[LIST]", "['0x10', '0x3']"),
        Form("STRING|BYTES", '"EAM="', Value.text),
        Form("X|x STRING", "X'1003'", Value.hex),
    ],
    "c": [
        Form("BYTE NAME[SIZE?] =? {LIST}", "uint8_t c[2] = {0x10, 3};"),
        Form("BYTE NAME[ROOM?] = STRING", r'char c[] = "\x10\x03";', Value.raw),
        Form("BYTE|auto *? NAME = STRING", r'const char *c = "\020\003";', Value.raw),
        Form("#define NAME {LIST}", "#define C {16, 3}"),
        Form("#define NAME STRING", r'#define C "\x10\x03"', Value.raw),
        Form("vector<BYTE> NAME? =? (?{LIST})?", "std::vector<uint8_t> c{16, 3};"),
        Form("array<BYTE, SIZE> NAME? =? {{LIST}}", "std::array<char, 2> c = {{16, 3}};"),
        Form("array<BYTE, SIZE> NAME? =? {LIST}", "std::array<char, 2> c{16, 3};"),
        Form("string NAME? (|{STRING, SIZE)|}", r'std::string c("\x10\x03", 2);', Value.exact),
        Form("string NAME = STRING", r'std::string c = "\x10\x03";', Value.c_string),
        Form("string NAME? (|{STRING)|}", r'std::string c("\x10\x03");', Value.c_string),
        Form("{LIST}", "std::string c = {16, 3};"),
    ],
    "python": [
        Form("(?BYTES)?", r'c = b"\x10\x03"', Value.raw),
        Form("(?STRING)?", 'c = "EAM="', Value.text),
        Form("(|[LIST]|)", "c = [16, 3]"),
        Form("bytes|bytearray((|[LIST]|))", "bytes([16, 3])"),
        Form("bytes|bytearray(BYTES)", r'bytearray(b"\x10\x03")', Value.raw),
        Form('bytes|bytearray(STRING, "latin1"|"latin-1")', r'bytes("\x10\x03", "latin1")', Value.exact),
        Form('bytes|bytearray(STRING, "utf8"|"utf-8"|"ascii")', r'bytes("\x10\x03", "utf-8")', Value.encoded),
        Form("NAME.FromString|ParseFromString(BYTES)", r'ConfigProto.FromString(b"\x10\x03")', Value.exact),
        Form("bytes|bytearray.fromhex(STRING)", 'bytes.fromhex("10 03")', Value.hex),
        Form("binascii? .? unhexlify|a2b_hex(STRING|BYTES)", 'binascii.unhexlify("1003")', Value.hex),
        Form("base64? .? b64decode(STRING|BYTES)", 'base64.b64decode("EAM=")', Value.base64),
        Form("base64? .? urlsafe_b64decode(STRING|BYTES)", 'base64.urlsafe_b64decode("EAM=")', Value.url_base64),
    ],
    "go": [
        Form("[SIZE? .?.?.?]BYTE{LIST}", "c := []byte{16, 3}"),
        Form("&? NAME{Config: []BYTE{LIST} ,?}", "&tf.SessionOptions{Config: []byte{16, 3}}"),
        Form("[]BYTE(STRING)", r'[]byte("\x10\x03")', Value.raw),
        Form("hex.DecodeString(STRING)", 'c, err := hex.DecodeString("1003")', Value.hex),
        Form("base64.StdEncoding.DecodeString(STRING)", 'base64.StdEncoding.DecodeString("EAM=")', Value.base64),
        Form("base64.URLEncoding.DecodeString(STRING)", 'base64.URLEncoding.DecodeString("EAM=")', Value.url_base64),
        Form("STRING", 'c := "EAM="', Value.text),
    ],
    "csharp": [
        Form("new BYTE[SIZE?] {LIST}", "var c = new byte[] {16, 3};"),
        Form("{|[LIST]|}", "byte[] c = [16, 3];"),
        Form("Convert.FromHexString(STRING)", 'Convert.FromHexString("1003")', Value.hex),
        Form("Convert.FromBase64String(STRING)", 'Convert.FromBase64String("EAM=")', Value.base64),
        Form("Encoding.ASCII|UTF8.GetBytes(STRING)", r'Encoding.UTF8.GetBytes("\x10\x03")', Value.encoded),
        Form("STRING", 'var c = "EAM=";', Value.text),
    ],
    "java": [
        Form("{LIST}", "byte[] c = {16, (byte) 3};"),
        Form("new BYTE[] {LIST}", "new byte[] {16, 3}"),
        Form("NAME.copyFrom|parseFrom(new BYTE[] {LIST})", "ByteString.copyFrom(new byte[] {16, 3})"),
        Form("HexFormat.of().parseHex(STRING)", 'HexFormat.of().parseHex("1003")', Value.hex),
        Form("NAME.parseHexBinary|decodeHex(STRING)", 'DatatypeConverter.parseHexBinary("1003")', Value.hex),
        Form("Base64.getDecoder().decode(STRING)", 'Base64.getDecoder().decode("EAM=")', Value.base64),
        Form('Base64.getDecoder().decode(String.join("", STRINGS))', 'Base64.getDecoder().decode(String.join("", "EA", "M="))', Value.base64),
        Form('STRING.getBytes(StandardCharsets? .? ISO_8859_1|"ISO-8859-1")', r'"\020\003".getBytes(ISO_8859_1)', Value.exact),
        Form("STRING.getBytes()", r'"\020\003".getBytes()', Value.encoded),
        Form("STRING", 'String c = "EAM=";', Value.text),
    ],
    "js": [
        Form("[LIST]", "const c = [16, 3];"),
        Form("new Uint8Array|Int8Array([LIST]) .? buffer?", "new Uint8Array([16, 3])"),
        Form("Uint8Array|Int8Array|Buffer.from([LIST])", "Buffer.from([16, 3])"),
        Form("Uint8Array|Int8Array|Buffer.of(LIST)", "Uint8Array.of(16, 3)"),
        Form("NAME? .? setConfigProtoBytes([LIST])", "setConfigProtoBytes([16, 3])"),
        Form('Buffer.from(STRING, "hex")', 'Buffer.from("1003", "hex")', Value.hex),
        Form('Buffer.from(STRING, "base64")', 'Buffer.from("EAM=", "base64")', Value.any_base64),
        Form('Buffer.from(STRING, "latin1"|"binary")', r'Buffer.from("\x10\x03", "latin1")', Value.exact),
        Form('Buffer.from(STRING ,? "utf8"|"utf-8"?)', r'Buffer.from("\x10\x03")', Value.encoded),
        Form("STRING", 'let c = "EAM=";', Value.text),
    ],
    "kotlin": [Form("byteArrayOf|ubyteArrayOf(LIST)", "val c = byteArrayOf(16, 3.toByte())")],
    "rust": [
        Form("&? vec? !? [LIST]", "let c: Vec<u8> = vec![16u8, 3];"),
        Form("[LIST].to_vec|to_owned|into()", "[16, 3].to_vec()"),
        Form("*? BYTES", r'const C: &[u8] = b"\x10\x03";', Value.raw),
        Form("BYTES.to_vec|to_owned|into()", r'b"\x10\x03".to_vec()', Value.raw),
        Form("hex!(STRING)", 'hex!("10 03")', Value.hex),
        Form("hex::decode(STRING)", 'hex::decode("1003")', Value.hex),
        Form("STRING", 'let c = "EAM=";', Value.text),
    ],
    "scala": [Form("Array [? BYTE? ]? (LIST)", "val c = Array[Byte](16, 3)")],
    "swift": [Form("[LIST]", "let c: [UInt8] = [16, 3]")],
    "graph": [
        Form("s: STRING", r's: "\020\003"', Value.exact),
        Form("value {s: STRING}", r'value { s: "\020\003" }', Value.exact),
        Form('attr {key: "config_proto" value {s: STRING}}', r'attr { key: "config_proto" value { s: "\020\003" } }', Value.exact),
    ],
}  # fmt: skip
