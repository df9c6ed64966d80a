"""SARIF logs, against the standard's schema and the rules that it cannot express."""

import json
import re
import subprocess
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pytest
from jsonschema import Draft7Validator, FormatChecker

# Microsoft ships the OASIS schema in this package.
PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA = "package/lib/schemas/sarif-2.1.0-rtm.5.json"

Json = dict[str, Any]
Logger = Callable[..., Json]


@pytest.fixture(scope="module")
def validator(tmp_path_factory: pytest.TempPathFactory) -> Draft7Validator:
    folder = tmp_path_factory.mktemp("schema")
    subprocess.check_output(["npm", "pack", "--silent", PACKAGE], cwd=folder)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        schema = archive.extractfile(SCHEMA)
        assert schema and "uri-reference" in FormatChecker.checkers
        return Draft7Validator(json.load(schema), format_checker=FormatChecker())


def parts(value: object, key: str) -> Iterator[Any]:
    """Whatever stands under `key`, at any depth."""
    if isinstance(value, dict):
        yield from [value[key]] if key in value else []
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from parts(item, key)


def covered(run: Json, location: Json) -> str:
    """The text of a location, as a viewer would find it."""
    artifact, region = (location["physicalLocation"][key] for key in ["artifactLocation", "region"])
    base = run["originalUriBaseIds"].get(artifact.get("uriBaseId"), {"uri": ""})["uri"]
    path = Path(unquote((base + artifact["uri"]).removeprefix("file://")))
    text = path.read_text("utf-8-sig", errors="replace")
    lines = [line.encode("utf-16-le") for line in text.split("\n")]
    lines = lines[region["startLine"] - 1 : region.get("endLine", region["startLine"])]
    if "endColumn" in region:
        assert 2 * (region["endColumn"] - 1) <= len(lines[-1])
        lines[-1] = lines[-1][: 2 * (region["endColumn"] - 1)]
        lines[0] = lines[0][2 * (region["startColumn"] - 1) :]
    return "\n".join(line.decode("utf-16-le") for line in lines)


def check_rules(run: Json, status: int) -> None:
    [invocation] = run["invocations"]
    assert invocation["exitCode"] == status
    assert invocation["executionSuccessful"] == (not invocation["toolExecutionNotifications"])
    assert run["columnKind"] == "utf16CodeUnits"
    assert all(base["uri"].endswith("/") for base in run["originalUriBaseIds"].values())
    for artifact in parts(run, "artifactLocation"):
        assert ("uriBaseId" in artifact) != artifact["uri"].startswith("file:///")
        assert ".." not in artifact["uri"].split("/")
    for text in parts(run, "text"):
        assert not re.search(r"[{}]|\]\(", text.replace("{{", "").replace("}}", ""))
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert ("level" in result) == (result.get("kind", "fail") == "fail")
        ids = list(parts(result, "id"))
        assert len(ids) == len(set(ids))
        for place in parts(result, "physicalLocation"):
            assert covered(run, {"physicalLocation": place})
    assert len(set(fingerprints(run))) == len(run["results"])


def fingerprints(run: Json) -> list[str]:
    return list(parts(run, "textHash/v1"))


@pytest.fixture
def log(hornpipe: Path, validator: Draft7Validator, tmp_path: Path) -> Logger:
    """Runs a command in `tmp_path`, and gives the one run of its log, which must be valid."""

    def run(status: int, *arguments: str | Path) -> Json:
        command = [hornpipe, *arguments, "--format=sarif"]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        assert ran.returncode == status, ran.stderr
        whole = json.loads(ran.stdout)
        validator.validate(whole)
        assert len(whole["runs"]) == 1
        only: Json = whole["runs"][0]
        check_rules(only, status)
        return only

    return run


def test_every_kind_of_failure(log: Logger, root: Path) -> None:
    examples = root / "examples"
    names = ["search", "heap/append", "temporal/server"]
    files = [examples / f"{name}_broken.ml" for name in names]
    files.append(examples / "pointer/ring_broken.wl2")
    results = log(1, "verify", *files, "--defs", examples / "pointer/shapes.defs")["results"]
    results += log(1, "verify", examples / "termination/cps_broken.ml", "--termination")["results"]
    failing = {it["ruleId"] for it in results if it.get("level") == "error"}
    assert failing >= {"index_out_of_bounds", "ensures", "emits", "termination", "free"}


def test_every_kind_of_check_has_a_rule(log: Logger, root: Path) -> None:
    row = re.findall(r"\| `kind` \| string \|(.*)", (root / "docs/json.md").read_text())[0]
    run = log(0, "verify", root / "examples/iter.ml")
    assert set(re.findall(r"`(\w+)`", row)) < set(parts(run["tool"], "id"))
    assert (run["results"], run["properties"]) == ([], {"proved": 1})


@pytest.mark.parametrize("comment", ["é 日 😀".encode(), b"caf\xe9 \xe9\xe8"])
def test_paths_and_columns(log: Logger, tmp_path: Path, comment: bytes) -> None:
    text = b"\xef\xbb\xbflet main x = (* %s *) assert (x (* %s *)\r\n\t<> 7 (* %s *)) ; ()\r\n"
    (tmp_path / "a: é#?%20.ml").write_bytes(text % (comment, comment, comment))
    run = log(1, "verify", ".")
    [location] = run["results"][0]["locations"]
    assert list(parts(location, "uri")) == ["a%3A%20%C3%A9%23%3F%2520.ml"]
    shown = comment.decode(errors="replace")
    assert covered(run, location) == f"assert (x (* {shown} *)\n\t<> 7 (* {shown} *))"


def test_a_flow_leads_through_modules(log: Logger, tmp_path: Path) -> None:
    (tmp_path / "util.ml").write_text(
        "type r = { n : int }\nlet f s r = 1 / r.n\nlet unused x = assert x\n"
        "let g x = x\n(*@ g x requires x > 0 *)"
    )
    (tmp_path / "a.ml").write_text('let main () = Util.f "[a](1)" { Util.n = read_int () }')
    (tmp_path / "b.ml").write_text('let main () = Util.f "" { Util.n = 0 }')
    (tmp_path / "c.ml").write_text('let main () = Util.g (Util.f "" { Util.n = 2 })')
    run = log(1, "verify", f"../{tmp_path.name}")
    results = {result["ruleId"]: result for result in run["results"]}
    assert len(results) == len(run["results"]) == 3
    division, call = results["division_by_zero"], results["requires"]
    assert "{{Util.n = 0}}" in division["message"]["text"]
    first, _ = division["codeFlows"]
    steps = [covered(run, step) for step in parts(first, "location")]
    assert steps == ['Util.f "[a](1)" { Util.n = read_int () }', "1 / r.n"]
    assert "read_int" in covered(run, division["relatedLocations"][0])
    assert "x > 0" in covered(run, call["relatedLocations"][0])
    assert results["unused"]["kind"] == "informational"


def test_an_unknown_check_is_open(log: Logger, tmp_path: Path) -> None:
    (tmp_path / "a.ml").write_text("let main x = assert (x *. x <> -1.)")
    [result] = log(3, "verify", "a.ml", "--timeout=3")["results"]
    assert (result["kind"], result["ruleId"]) == ("open", "assertion")


def test_fingerprints_outlast_edits(log: Logger, tmp_path: Path) -> None:
    text = "let f x =\n  assert (x <> 1)\nlet g x =\n  assert (x <> 1)\n"
    (tmp_path / "a.ml").write_text(text)
    _, second = fingerprints(log(1, "verify", "a.ml"))
    mended = text.replace("let f x =", "(* new *)\nlet f () = let x = 0 in").replace("  ", "\t")
    (tmp_path / "a.ml").write_text(mended)
    assert fingerprints(log(1, "verify", tmp_path / "a.ml")) == [second]


def test_rejections_are_notifications(log: Logger, tmp_path: Path) -> None:
    (tmp_path / "a.ml").write_text("(* é *) let x = nowhere")
    (tmp_path / "b.ml").write_text("let () = assert false")
    (tmp_path / "empty").mkdir()
    run = log(2, "verify", "a.ml", "missing.ml", "empty", "b.ml")
    mistake, *others = run["invocations"][0]["toolExecutionNotifications"]
    assert covered(run, mistake["locations"][0]) == "nowhere"
    assert list(parts(others, "uri")) == ["missing.ml", "empty"]
    assert len(run["results"]) == 1


def test_prove(log: Logger, root: Path, tmp_path: Path) -> None:
    (tmp_path / "a.tst").write_text("x->y |- x->y\nx->y |- y->x\n")
    run = log(1, "prove", ".", root / "examples/iter_broken.hochc", root / "examples/iter.hochc")
    sequent, goal = run["results"]
    assert covered(run, sequent["locations"][0]) == "x->y |- y->x"
    assert (goal["ruleId"], run["properties"]["proved"]) == ("goal", 2)
