"""Each literal goes through its real compiler, and the program prints the bytes."""

import sys

import pytest

from support import DATA, HOSTILE, program, run
from tfconfig_msgs import ConfigProto, RunMetadata, dump, dumps, load, loads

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


def test_two_c_headers_in_one_program(tmp_path):
    dump(MESSAGES[1], tmp_path / "cpu.h", name="cpu")
    dump(MESSAGES[0], tmp_path / "gpu.h", name="gpu")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "cpu.h"\n#include "gpu.h"\n'
        'int main(void) { printf("%d %d %d", cpu[1], cpu_len, gpu_len); return 0; }\n'
    )
    run(program("gcc"), "-std=c99", "-pedantic", "-Wall", "-Werror", "main.c", cwd=tmp_path)
    assert run(tmp_path / "a.out") == "200 3 0"


def test_a_whole_go_file(tmp_path):
    dump(MESSAGES[2], tmp_path / "config.go", name="Session", package="main")
    (tmp_path / "main.go").write_text(
        'package main\n\nimport "fmt"\n\nfunc main() { fmt.Printf("%x", Session) }\n'
    )
    printed = run(program("go"), "run", "main.go", "config.go", cwd=tmp_path)
    assert printed == MESSAGES[2].SerializeToString(deterministic=True).hex()
    assert load(tmp_path / "config.go", ConfigProto) == MESSAGES[2]


def test_whole_java_files(tmp_path):
    dump(MESSAGES[3], tmp_path / "Trace.java", package="com.example")
    (tmp_path / "Options.java").write_text(dumps(MESSAGES[1], "java", name="options", package="p"))
    (tmp_path / "Main.java").write_text(
        "class Main { public static void main(String[] a) {"
        'System.out.print(com.example.Trace.message.length + " " + p.Options.options[1]); } }'
    )
    run(
        program("javac"),
        "-Werror",
        "-d",
        ".",
        "Main.java",
        "Trace.java",
        "Options.java",
        cwd=tmp_path,
    )
    assert run(program("java"), "-cp", ".", "Main", cwd=tmp_path) == f"{MESSAGES[3].ByteSize()} -56"
    assert load(tmp_path / "Trace.java", RunMetadata) == MESSAGES[3]


def test_a_rust_name_is_kept_as_it_is(tmp_path):
    literal = dumps(MESSAGES[1], "rust", name="cpu")
    (tmp_path / "main.rs").write_text(literal + 'fn main() { print!("{}", cpu[1]); }')
    run(program("rustc"), "-D", "warnings", "main.rs", cwd=tmp_path)
    assert (run(tmp_path / "main"), loads(literal, ConfigProto)) == ("200", MESSAGES[1])


@pytest.mark.parametrize(
    ("file", "options", "problem"),
    [
        ("c.c", {"name": "a[]; int b"}, "the name is made of letters"),
        ("c.c", {"name": ""}, "the name is made of letters"),
        ("c.go", {"package": "a.b"}, "the package is made of letters"),
        ("my-config.java", {"package": "a.b"}, "the file's name"),
        ("c.c", {"package": "p"}, "for go and java"),
        ("c.json", {"name": "c"}, "for source code"),
    ],
)
def test_names_that_would_not_compile_are_refused(tmp_path, file, options, problem):
    with pytest.raises(ValueError, match=problem):
        dump(ConfigProto(), tmp_path / file, **options)
    assert not list(tmp_path.iterdir())
