"""The JSON Schema agrees with the reader of case files."""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

ROOT = Path(__file__).parents[2]


def rollwave(*words):
    return subprocess.run([os.environ["ROLLWAVE"], *words], capture_output=True, text=True, check=False)


SCHEMA = json.loads(rollwave("schema").stdout)
VALIDATOR = Draft202012Validator(SCHEMA)


def test_every_bundled_case_and_example_is_valid():
    Draft202012Validator.check_schema(SCHEMA)
    texts = [path.read_text() for path in ROOT.glob("cases/*.toml") if path.name != "Cargo.toml"]
    examples = [
        text for page in ROOT.glob("docs/*.md") for text in re.findall(r"```toml\n(.*?)```", page.read_text(), re.S)
    ]
    assert len(texts) > 20 and len(examples) > 5
    for text in texts + examples:
        VALIDATOR.validate({"grid": {"cells": 1, "x": [0, 1]}} | tomllib.loads(text))


@pytest.mark.parametrize(
    "table", ["grid", "compressible", "incompressible", "numerics", "time", "statistics", "output"]
)
def test_a_table_has_the_keys_that_the_reader_takes(table):
    name = "sod" if table in ("compressible", "numerics") else "channel"
    listed = rollwave("check", name, "--set", f"{table}.qqqqqqqq=1").stderr.split("help:")[1]
    assert set(re.findall(r"`(\w+)`", listed)) == set(SCHEMA["properties"][table]["properties"])

    case = tomllib.loads((ROOT / f"cases/{name}.toml").read_text())
    case.setdefault(table, {})["qqqqqqqq"] = 1
    assert not VALIDATOR.is_valid(case)
