"""Tables for a paper."""

import numpy as np

from core.diagnostics.summary import summary_of


def exported(path, length=2000):
    noise = np.random.default_rng(0).normal(size=(4, length, 3))
    draws = noise * [0.25, 2.5e-9, 1] + [-3, 4e-8, 0]
    summary_of(draws, ["k_1|%", "tiny", "mu"], labels={"mu": r"\mu"}).export(path, overwrite=True)
    return path.read_text(encoding="utf-8")


def test_latex_is_escaped_and_rounded_to_the_spread(tmp_path):
    text = exported(tmp_path / "table.tex")
    assert text.isascii()
    assert text.startswith("% OK")
    assert r"k\_1\textbar{}\% & $-3.00$ & $0.25$" in text
    assert r"$2.5\times10^{-9}$" in text
    assert "\n$\\mu$ & " in text
    assert {line.count(" & ") for line in text.splitlines() if line.endswith(r"\\")} == {7}


def test_markdown_keeps_its_columns_and_the_verdict(tmp_path):
    assert r"| k\_1\|% | -3.00 | 0.25 |" in exported(tmp_path / "table.md")
    assert "do not trust" in exported(tmp_path / "table.md", length=5)
