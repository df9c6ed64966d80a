"""The status line, the progress bar, colour and closed pipes."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import termios
from pathlib import Path

import pyte
import pytest

COLUMNS = 72
# No engine settles these.
HARD = {"verify": "tests/problems/ackermann.ml", "solve": "tests/problems/ackermann.smt2"}
COMMANDS = [
    "verify examples/iter.ml examples/search_broken.ml",
    "prove examples/iter.hochc",
    "check-heap examples/pointer/three.mdl --formula emp",
    "run examples/search_broken.ml 0 [||]",
    "solve tests/problems/double.smt2",
    "export examples/iter.ml",
]
STATUS = rb"\r\x1b\[K(\[\d/\d\] )?\d+\.\d s  "


def on_terminal(
    command: list[str | Path], folder: Path, interrupt: bool = False, **variables: str
) -> tuple[int, bytes]:
    """The exit status, and all that is written. Ctrl-C may be typed once there is a status line."""
    process, screen = pty.fork()
    if process == 0:
        termios.tcsetwinsize(1, (24, COLUMNS))
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.chdir(folder)
        os.execve(
            command[0], tuple(command), os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
        )
    shown = b""
    # Linux reports the end of a terminal as an error.
    with contextlib.suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
            if interrupt and b"settled" in shown:
                interrupt = not os.write(screen, b"\x03")
    os.close(screen)
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), shown


def left(shown: bytes) -> str:
    """What stays on the screen, without spaces or times."""
    screen = pyte.Screen(COLUMNS, 100)
    pyte.ByteStream(screen).feed(shown)
    return timeless("".join(screen.display))


def timeless(text: str) -> str:
    return re.sub(r"in[\d.]+m?s", "", "".join(text.split()))


@pytest.mark.parametrize("name", HARD)
def test_the_line_leaves_no_trace(hornpipe: Path, root: Path, name: str) -> None:
    command: list[str | Path] = [hornpipe, name, HARD[name], "--timeout=1.5"]
    _, shown = on_terminal(command, root)
    assert re.search(STATUS + HARD[name].encode() + rb".*  \(\w", shown), shown
    _, plain = on_terminal(command, root, TERM="dumb")
    assert b"\x1b" not in plain
    assert left(shown) == timeless(plain.decode())
    piped = subprocess.run(command, cwd=root, capture_output=True, check=False)
    assert not re.search(rb"[\r\x1b]", piped.stdout + piped.stderr)


def test_ctrl_c_erases_the_line(hornpipe: Path, root: Path, tmp_path: Path) -> None:
    long = tmp_path / "\x1b[2J\n日.ml"
    long.write_text((root / HARD["verify"]).read_text())
    status, shown = on_terminal([hornpipe, "verify", ".", root / HARD["verify"]], tmp_path, True)
    assert re.search(rb"\[1/2\] .*: 0 of 1 settled", shown) and b"\x1b[2J" not in shown
    assert (status, left(shown)) == (-signal.SIGINT, "")


def test_the_bar_has_an_estimate(hornpipe: Path, tmp_path: Path) -> None:
    for task in range(3):
        (tmp_path / f"{task}.smt2").write_text("(check-sat)")
    (tmp_path / "slow.toml").write_text('[slow]\nprogram = "sh"\nargs = ["-c", "sleep 0.3"]\n')
    status, shown = on_terminal([hornpipe, "bench", ".", "--config=slow.toml", "-bslow"], tmp_path)
    assert status == 0
    assert re.search(rb"[12]/3 runs, \d+s, about \d+ seconds? left", shown), shown


@pytest.mark.parametrize("line", COMMANDS)
def test_colour_is_only_for_text_on_a_terminal(hornpipe: Path, root: Path, line: str) -> None:
    def is_coloured(*options: str, no_color: str = "") -> bool:
        _, shown = on_terminal([hornpipe, *line.split(), *options], root, NO_COLOR=no_color)
        return re.search(rb"\x1b\[[\d;]*m", shown) is not None

    assert is_coloured() == (line.split()[0] not in ["solve", "export"])
    assert not is_coloured("--format=json")
    assert not is_coloured(no_color="1")
    assert not is_coloured("--no-such-option", no_color="1")


@pytest.mark.parametrize(
    "line",
    [f"{line} --format={form}" for line in COMMANDS for form in ["text", "json"]]
    + [f"{line} --format=sarif" for line in COMMANDS[:2]]
    + ["bench report tests/results/version-1.jsonl", "manual", "completions bash"],
)
def test_a_closed_pipe_ends_quietly(hornpipe: Path, root: Path, line: str) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run(
        [hornpipe, *line.split()], cwd=root, stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")
