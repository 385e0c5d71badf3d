"""The GitHub Action's step, run as a runner would, with a wheel that starts the debug binary."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from installation import PROJECT

RESERVED_KEY = """\
Resources:
  Jobs:
    Type: AWS::SQS::Queue
    Properties:
      Tags: [{Key: "aws:team", Value: web}]
"""


def make_wheel(folder: Path) -> Path:
    wheel = folder / "tagwarden-0-py3-none-any.whl"
    script = ZipInfo("tagwarden-0.data/scripts/tagwarden")
    script.external_attr = 0o100755 << 16
    with ZipFile(wheel, "w") as archive:
        archive.writestr(
            script, f'#!/bin/sh\nexec "{shutil.which("tagwarden")}" "$@"\n'
        )
        about = "tagwarden-0.dist-info"
        archive.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: tagwarden\nVersion: 0\n"
        )
        archive.writestr(
            f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
        )
        archive.writestr(f"{about}/RECORD", "")
    return wheel


def test_the_step_annotates_summarizes_and_fails(tmp_path: Path) -> None:
    repository = tmp_path / "repository"
    (repository / "my app").mkdir(parents=True)
    (repository / "my app/template.yaml").write_text(RESERVED_KEY)
    (repository / "ci.yaml").write_text("jobs: {}\n")
    summary = tmp_path / "summary.md"

    step = subprocess.run(
        [PROJECT / "tools/action"],
        cwd=repository,
        env={
            "PATH": os.environ["PATH"],
            "PIP_NO_INDEX": "1",
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_STEP_SUMMARY": str(summary),
            "CHECKED_PATH": "my app\nci.yaml\n",
            "ARGUMENTS": "--offline --require-tag 'cost center'",
            "PACKAGE": str(make_wheel(tmp_path)),
            "SARIF": "tagwarden.sarif",
        },
        capture_output=True,
        text=True,
        check=False,
    )

    assert step.returncode == 1, step.stderr
    assert "::error file=my app/template.yaml,line=2," in step.stdout
    assert "cost center" in summary.read_text()
    sarif = json.loads((repository / "tagwarden.sarif").read_text())
    rules = {result["ruleId"] for result in sarif["runs"][0]["results"]}
    assert rules == {"invalid-tag", "required-tag"}
