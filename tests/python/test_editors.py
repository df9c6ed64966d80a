"""`hornpipe lsp` in real editors, set up by the files that docs/editors.md shows.

In each, a user opens a broken program, mends it without saving, and hovers over a function.
"""

import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Page, expect, sync_playwright

PROGRAM = """\
let rec double n = if n <= 0 then 0 else 2 + double (n - 1)
let main n = (* été, 日本, 🐫🐫 *) assert (double n > 0)
"""
MINUTE = 60_000


@pytest.fixture(params=["\n", "\r\n"], ids=["LF", "CRLF"])
def program(tmp_path: Path, request: pytest.FixtureRequest) -> Path:
    path = tmp_path / "un été" / "double.ml"
    path.parent.mkdir()
    path.write_bytes(PROGRAM.replace("\n", request.param).encode())
    return path


@pytest.fixture
def environment(hornpipe: Path, tmp_path: Path) -> dict[str, str]:
    path = f"{hornpipe.parent}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "HOME": str(tmp_path), "LANG": "C.UTF-8"}


def installed(program: str, variable: str | None = None) -> str:
    """The program that `variable` names, or else the one in PATH."""
    found = shutil.which(os.environ.get(variable or "", program))
    return found or pytest.skip(f"{program} is not installed")


def judge(command: list[str | Path], program: Path, environment: dict[str, str]) -> None:
    ran = subprocess.run(
        command, check=False, env=environment, cwd=program.parent, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    seen = json.loads(ran.stdout)
    assert re.match(r"assertion fails\n  on   main (0|\(-\d+\))$", seen["failure"])
    assert seen["marked"] == "assert (double n > 0)"
    # The second check is that of the setting `termination`.
    assert (seen["verdict"], seen["marks"]) == (
        "safe (2 checks proved; integers are mathematical)",
        1,
    )
    assert "val double : n:int -> {r:int | " in seen["hover"]
    assert "ends by n" in seen["hover"]
    assert "> 0" in program.read_text()


@pytest.mark.parametrize("variable", [None, "HORNPIPE_TEST_NVIM"])
def test_neovim(
    root: Path, program: Path, environment: dict[str, str], variable: str | None
) -> None:
    nvim = installed("nvim" if variable is None else "a second Neovim", variable)
    version = subprocess.check_output([nvim, "--version"], text=True)
    is_old = re.match(r"NVIM v0\.(\d|10)\.", version)
    setup = root / "editors/neovim" / ("hornpipe-0.7.lua" if is_old else "hornpipe.lua")
    session = f"lua vim.schedule(function() dofile([[{root}/tests/editors/neovim.lua]]) end)"
    judge([nvim, "--headless", "-n", "-u", setup, program, "-c", session], program, environment)


def test_emacs(root: Path, program: Path, environment: dict[str, str]) -> None:
    setup, session = root / "editors/emacs/hornpipe.el", root / "tests/editors/emacs.el"
    emacs: list[str | Path] = [installed("emacs"), "--batch", "--funcall", "package-initialize"]
    judge([*emacs, "--load", setup, "--load", session, program], program, environment)


@pytest.fixture
def code_server(
    root: Path, hornpipe: Path, tmp_path: Path, environment: dict[str, str]
) -> Iterator[str]:
    """The address of a code-server that has the extension, and no other."""
    program = installed("code-server", "HORNPIPE_TEST_CODE_SERVER")
    extension = shutil.copytree(root / "editors/vscode", tmp_path / "extension")
    for step in ["install", "run package"]:
        subprocess.run(["npm", *step.split()], cwd=extension, check=True)
    for folder in ["data/Machine", "none"]:
        (tmp_path / folder).mkdir(parents=True)
    settings = {
        "hornpipe.path": str(hornpipe),
        "hornpipe.timeout": 60,
        "chat.disableAIFeatures": True,
    }
    (tmp_path / "data/Machine/settings.json").write_text(json.dumps(settings))
    # Nothing may use the network, and the built-in extensions would, whatever the options say.
    environment["EXTENSIONS_GALLERY"] = "{}"
    environment["PATH"] = f"{Path(program).parent}{os.pathsep}{environment['PATH']}"
    command = [
        program,
        "--disable-telemetry",
        "--disable-update-check",
        "--disable-workspace-trust",
    ]
    for option, folder in [
        ("user-data", "data"),
        ("extensions", "added"),
        ("builtin-extensions", "none"),
    ]:
        command += [f"--{option}-dir", str(tmp_path / folder)]
    subprocess.run(
        [*command, "--install-extension", extension / "hornpipe.vsix"], env=environment, check=True
    )
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as server:
        try:
            assert server.stdout
            addresses = (re.search(r"http://127[\d.:]+", line) for line in server.stdout)
            yield next(filter(None, addresses))[0]
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture
def code(code_server: str, tmp_path: Path) -> Iterator[Page]:
    """VS Code in a browser, with the program open."""
    (tmp_path / "double.ml").write_text(PROGRAM)
    remote = code_server.replace("http", "vscode-remote")
    opened = json.dumps([["openFile", f"{remote}{tmp_path}/double.ml"]])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=installed("chromium")).new_page()
        page.route(lambda url: not url.startswith(code_server), lambda route: route.abort())
        page.goto(f"{code_server}/?payload={opened}", timeout=MINUTE)
        yield page


def hover_until(code: Page, words: str) -> str:
    """Asks for the hover at the cursor until it has `words`."""
    hover, seen = code.locator(".monaco-hover:visible"), ""
    for _ in range(30):
        for key in ["Escape", "Control+k", "Control+i"]:
            code.keyboard.press(key)
        code.wait_for_timeout(2000)
        if words in (seen := " ".join(" ".join(hover.all_inner_texts()).split())):
            return seen
    pytest.fail(f"the hover lacks `{words}`: {seen}")


def test_vs_code(code: Page) -> None:
    status = code.locator(".statusbar")
    expect(status).to_contain_text("hornpipe: unsafe", timeout=2 * MINUTE)
    code.locator(".view-line", has_text="été").click()
    for key in ["End", *["ArrowLeft"] * len(" 0)")]:
        code.keyboard.press(key)
    assert "assertion fails on main" in hover_until(code, "hornpipe(assertion)")
    for key in ["Escape", "=", *["ArrowLeft"] * len("ble n >=")]:
        code.keyboard.press(key)
    expect(status).to_contain_text("hornpipe: safe", timeout=MINUTE)
    assert "Proved: the assertion holds" in hover_until(code, "val double : n:int -> {r:int |")
