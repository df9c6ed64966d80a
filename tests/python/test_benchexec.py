"""The tool-info module, under BenchExec's own tester and in a real run."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

MODULE = "scripts.benchexec.hornpipe"

# The input, the property, and whether it holds.
TASKS = [
    ("tests/problems/double.smt2", "safety", True),
    ("tests/problems/double_broken.smt2", "safety", False),
    ("tests/problems/twice.hochc", "safety", True),
    ("tests/programs/sum.ml", "safety", True),
    ("tests/programs/sum_broken.ml", "safety", False),
    ("benchmarks/termination/subtraction_gcd.ml", "termination", True),
    ("benchmarks/termination/subtraction_gcd_broken.ml", "termination", False),
]


def run_module(root: Path, *arguments: str | Path) -> str:
    finished = subprocess.run(
        [sys.executable, "-m", *arguments],
        env=os.environ | {"PYTHONPATH": str(root), "NO_COLOR": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert finished.returncode == 0, finished.stdout
    return finished.stdout


def test_the_tester_accepts_the_module(root: Path, hornpipe: Path) -> None:
    options = ["--no-container", "--tool-directory", os.path.relpath(hornpipe.parent)]
    printed = run_module(root, "benchexec.test_tool_info", MODULE, *options)
    version = subprocess.check_output([hornpipe, "--version"], text=True).split()[-1]
    assert f"Version: “{version}”" in printed
    assert "'verify'" in printed
    # hornpipe needs no property file: what must hold is written in the input.
    warnings = [line for line in printed.splitlines() if "WARNING" in line or "Traceback" in line]
    assert warnings == ["WARNING: Tool module ignores property file."]


def test_benchexec_gets_the_expected_verdicts(root: Path, hornpipe: Path, tmp_path: Path) -> None:
    for number, (file, name, verdict) in enumerate(TASKS):
        (tmp_path / f"{name}.prp").write_text(name)
        (tmp_path / f"{number}.yml").write_text(
            f"format_version: '2.0'\ninput_files: '{root / file}'\n"
            f"properties: [{{property_file: {name}.prp, expected_verdict: {verdict}}}]\n"
        )
    tasks = "".join(
        f"<tasks><include>*.yml</include><propertyfile>{file.name}</propertyfile></tasks>"
        for file in tmp_path.glob("*.prp")
    )
    definition = tmp_path / "run.xml"
    definition.write_text(f'<benchmark tool="{MODULE}"><rundefinition/>{tasks}</benchmark>')
    options = ["--no-container", "--no-compress-results", "--outputpath", f"{tmp_path}/out/"]
    run_module(
        root, "benchexec.benchexec", definition, "--tool-directory", hornpipe.parent, *options
    )
    results = ElementTree.parse(next(tmp_path.glob("out/*.results.xml")))
    categories = [c.get("value") for c in results.iterfind("run/column[@title='category']")]
    assert categories == ["correct"] * len(TASKS)
