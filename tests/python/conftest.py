"""Tests of what other programs make of hornpipe: Chromium, BenchExec and a terminal."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root() -> Path:
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def hornpipe(root: Path) -> Path:
    """The program that HORNPIPE names, or else the debug build."""
    return Path(os.environ.get("HORNPIPE", root / "target/debug/hornpipe")).resolve(strict=True)
