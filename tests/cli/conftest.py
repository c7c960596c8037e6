import json
from dataclasses import dataclass

import pytest

from core.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def tune(capfd, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        return Outcome(main(line.split()), *capfd.readouterr())

    return run
