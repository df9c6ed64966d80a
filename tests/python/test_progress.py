"""The progress bar, on a terminal."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path


def test_the_bar_has_an_estimate(hornpipe: Path, tmp_path: Path) -> None:
    for task in range(3):
        (tmp_path / f"{task}.smt2").write_text("(check-sat)")
    (tmp_path / "slow.toml").write_text('[slow]\nprogram = "sh"\nargs = ["-c", "sleep 0.3"]\n')
    screen, terminal = pty.openpty()
    command = [str(hornpipe), "bench", ".", "--config=slow.toml", "--backend=slow"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=terminal) as bench:
        os.close(terminal)
        shown = b""
        # Linux reports the end of a terminal as an error.
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert bench.returncode == 0
    assert re.search(rb"[12]/3 runs, \d+s, about \d+ seconds? left", shown), shown
