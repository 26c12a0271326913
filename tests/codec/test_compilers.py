"""Each literal goes through its real compiler, and the program prints the bytes."""

import sys

import pytest

from support import DATA, HOSTILE, program, run
from tfconfig_msgs import ConfigProto, RunMetadata, dumps, loads

MESSAGES = [
    ConfigProto(),
    ConfigProto(intra_op_parallelism_threads=200),
    ConfigProto(device_count={"CPU": 0}, device_filters=[HOSTILE, "\\"], placement_period=-1),
    RunMetadata.FromString((DATA / "steps/tf2.22-while.pb").read_bytes()),
]
# The file; the program around the blocks; a block, given the literal and its name; the commands.
LANGUAGES = {
    "c": (
        "main.c",
        "#include <stdio.h>\nint main(void) {\n@\nreturn 0; }\n",
        '{\n@ int i, n = NAME_len; for (i = 0; i < n; i++) printf("%02x", NAME[i]); puts(""); }',
        ["gcc -std=c99 -pedantic -Wall -Wextra -Werror main.c -o main", "./main"],
    ),
    "csharp": (
        "Main.cs",
        "class P { static void Main() {\n@\n} }",
        '{\n@ System.Console.WriteLine(System.BitConverter.ToString(NAME).Replace("-", "")); }',
        ["mcs -warnaserror Main.cs", "mono Main.exe"],
    ),
    "go": (
        "main.go",
        'package main\nimport "fmt"\nfunc main() {\n@\n}',
        '{\n@ fmt.Printf("%x\\n", NAME)\n}',
        ["go run main.go"],
    ),
    "java": (
        "Main.java",
        "class Main { public static void main(String[] a) {\n@\n} }",
        '{\n@ for (byte b : NAME) System.out.printf("%02x", b); System.out.println(); }',
        ["javac -Werror Main.java", "java -cp . Main"],
    ),
    "js": (
        "main.js",
        "@",
        "{\n@ console.log(Buffer.from(NAME).toString('hex')); }",
        ["node main.js"],
    ),
    "python": ("main.py", "@", "@print(NAME.hex())", ["python main.py"]),
    "rust": (
        "main.rs",
        "fn main() {\n@\n}",
        '{\n@ for b in NAME { print!("{:02x}", b); } println!(); }',
        ["rustc -D warnings main.rs", "./main"],
    ),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_compiler_gives_the_same_bytes(language, tmp_path):
    file, outline, block, commands = LANGUAGES[language]
    blocks = []
    for message in MESSAGES:
        literal = dumps(message, language)
        assert loads(literal, type(message)) == message
        name = "config" if isinstance(message, ConfigProto) else "message"
        named = block.replace("NAME", name.upper() if language == "rust" else name)
        blocks.append(named.replace("@", literal))
    (tmp_path / file).write_text(outline.replace("@", "\n".join(blocks)))

    for command in commands:
        name, *arguments = command.split()
        path = {"python": sys.executable, "./main": tmp_path / "main"}.get(name) or program(name)
        output = run(path, *arguments, cwd=tmp_path)
    printed = [bytes.fromhex(line) for line in output.splitlines()]
    assert printed == [message.SerializeToString(deterministic=True) for message in MESSAGES]


def test_python_obeys_no_coding_line_of_the_user():
    config = ConfigProto(device_filters=["coding: nonsense"])
    namespace = {}
    exec(dumps(config, "python").encode(), namespace)
    assert namespace["config"] == config.SerializeToString()
