"""The forms of source code that are read. docs/formats.md has an example of each, in order.

In a pattern `a|b` is either token, and `a?` may be left out. NAME is a variable, BYTE a type of one
byte, and LIST the elements. STRING is one or more joined strings, BYTES the same with `b`, and
STRINGS strings between commas. SIZE is the number of bytes, and ROOM also allows C's terminator.
"""

from tfconfig_msgs.codec._source.values import Read, Value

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

# The first row that fits is read. Forms of no language stand alone, with no declaration.
FORMS: dict[str, dict[str, Read]] = {
    "": {
        "{LIST}": Value.elements,
        "[LIST]": Value.elements,
        "STRING|BYTES": Value.text,
        "X|x STRING": Value.hex,
    },
    "c": {
        "BYTE NAME[SIZE?] =? {LIST}": Value.elements,
        "BYTE NAME[ROOM?] = STRING": Value.raw,
        "BYTE|auto *? NAME = STRING": Value.raw,
        "#define NAME {LIST}": Value.elements,
        "#define NAME STRING": Value.raw,
        "vector<BYTE> NAME? =? (?{LIST})?": Value.elements,
        "array<BYTE, SIZE> NAME? =? {{LIST}}": Value.elements,
        "array<BYTE, SIZE> NAME? =? {LIST}": Value.elements,
        "string NAME? (|{STRING, SIZE)|}": Value.exact,
        "string NAME = STRING": Value.c_string,
        "string NAME? (|{STRING)|}": Value.c_string,
        "{LIST}": Value.elements,
    },
    "python": {
        "(?BYTES)?": Value.raw,
        "(?STRING)?": Value.text,
        "(|[LIST]|)": Value.elements,
        "bytes|bytearray((|[LIST]|))": Value.elements,
        "bytes|bytearray(BYTES)": Value.raw,
        'bytes|bytearray(STRING, "latin1"|"latin-1")': Value.exact,
        'bytes|bytearray(STRING, "utf8"|"utf-8"|"ascii")': Value.encoded,
        "NAME.FromString|ParseFromString(BYTES)": Value.exact,
        "bytes|bytearray.fromhex(STRING)": Value.hex,
        "binascii? .? unhexlify|a2b_hex(STRING|BYTES)": Value.hex,
        "base64? .? b64decode(STRING|BYTES)": Value.base64,
        "base64? .? urlsafe_b64decode(STRING|BYTES)": Value.url_base64,
    },
    "go": {
        "[SIZE? .?.?.?]BYTE{LIST}": Value.elements,
        "&? NAME{Config: []BYTE{LIST} ,?}": Value.elements,
        "[]BYTE(STRING)": Value.raw,
        "hex.DecodeString(STRING)": Value.hex,
        "base64.StdEncoding.DecodeString(STRING)": Value.base64,
        "base64.URLEncoding.DecodeString(STRING)": Value.url_base64,
        "STRING": Value.text,
    },
    "csharp": {
        "new BYTE[SIZE?] {LIST}": Value.elements,
        "{|[LIST]|}": Value.elements,
        "Convert.FromHexString(STRING)": Value.hex,
        "Convert.FromBase64String(STRING)": Value.base64,
        "Encoding.ASCII|UTF8.GetBytes(STRING)": Value.encoded,
        "STRING": Value.text,
    },
    "java": {
        "{LIST}": Value.elements,
        "new BYTE[] {LIST}": Value.elements,
        "NAME.copyFrom|parseFrom(new BYTE[] {LIST})": Value.elements,
        "HexFormat.of().parseHex(STRING)": Value.hex,
        "NAME.parseHexBinary|decodeHex(STRING)": Value.hex,
        "Base64.getDecoder().decode(STRING)": Value.base64,
        'Base64.getDecoder().decode(String.join("", STRINGS))': Value.base64,
        'STRING.getBytes(StandardCharsets? .? ISO_8859_1|"ISO-8859-1")': Value.exact,
        "STRING.getBytes()": Value.encoded,
        "STRING": Value.text,
    },
    "js": {
        "[LIST]": Value.elements,
        "new Uint8Array|Int8Array([LIST]) .? buffer?": Value.elements,
        "Uint8Array|Int8Array|Buffer.from([LIST])": Value.elements,
        "Uint8Array|Int8Array|Buffer.of(LIST)": Value.elements,
        "NAME? .? setConfigProtoBytes([LIST])": Value.elements,
        'Buffer.from(STRING, "hex")': Value.hex,
        'Buffer.from(STRING, "base64")': Value.any_base64,
        'Buffer.from(STRING, "latin1"|"binary")': Value.exact,
        'Buffer.from(STRING ,? "utf8"|"utf-8"?)': Value.encoded,
        "STRING": Value.text,
    },
    "kotlin": {"byteArrayOf|ubyteArrayOf(LIST)": Value.elements},
    "rust": {
        "&? vec? !? [LIST]": Value.elements,
        "[LIST].to_vec|to_owned|into()": Value.elements,
        "*? BYTES": Value.raw,
        "BYTES.to_vec|to_owned|into()": Value.raw,
        "hex!(STRING)": Value.hex,
        "hex::decode(STRING)": Value.hex,
        "STRING": Value.text,
    },
    "scala": {"Array [? BYTE? ]? (LIST)": Value.elements},
    "swift": {"[LIST]": Value.elements},
    "graph": {
        "s: STRING": Value.exact,
        "value {s: STRING}": Value.exact,
        'attr {key: "config_proto" value {s: STRING}}': Value.exact,
    },
}
