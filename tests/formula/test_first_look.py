"""What a form needs before a fit: the kind of file, its likely columns, and a formula spelt out."""

import numpy as np
import pytest

import core

DRAWS = np.random.default_rng(0).normal(size=(300, 2))
COUNT = np.arange(300.0)


@pytest.mark.parametrize(
    ("header", "first", "rows", "kind"),
    [
        ("a,b,c", DRAWS[::-1, 0], 300, "either"),
        ("step,b,c", COUNT, 300, "either"),
        ("", COUNT, 300, "either"),
        ("iteration,b,c", COUNT, 300, "chains"),
        ("lp__,b,c", DRAWS[::-1, 0], 20, "chains"),
        ("a,b,c", DRAWS[::-1, 0], 20, "data"),
        ("time,b,c", COUNT, 300, "data"),
        ("", COUNT / 10, 300, "data"),
        ("mass (kg),b,c", DRAWS[::-1, 0], 300, "data"),
    ],
)
def test_a_table_is_data_or_chains_only_where_that_is_plain(tmp_path, header, first, rows, kind):
    values = np.column_stack([first, DRAWS])[:rows]
    np.savetxt(tmp_path / "file.csv", values, delimiter=",", header=header, comments="")
    assert core.data_or_chains(tmp_path / "file.csv") == kind


@pytest.mark.parametrize(
    ("names", "guess"),
    [
        (["id", "dose", "effect", "effect_sd"], ("dose", "effect", "effect_sd")),
        (["y", "x"], ("x", "y", None)),
        (["x", "y", "dx", "dy"], ("x", "y", "dy")),
        (["t", "a", "b", "b err"], ("t", "a", None)),
        (["counts"], ("", "counts", None)),
    ],
)
def test_columns_are_guessed_from_their_names_and_order(names, guess):
    assert core.guess_columns(core.read_table({name: [1, 2, 3] for name in names})) == guess


def test_x_and_y_stand_for_the_chosen_columns_unless_they_are_columns():
    text = "x0 * exp(x) + ?"
    whole, origins = core.written_out(text, "V (mV)", "t (s)", ["t (s)", "V (mV)"])
    assert whole == "`V (mV)` ~ x0 * exp(`t (s)`) + ?"
    assert origins[whole.index("?")] == text.index("?")
    assert core.written_out("log(y) = a * x", "v", "t", ["t", "v", "x"])[0] == "log(v) = a * x"
    assert core.with_column("v ~ tau * t", "t", "t (s)") == "v ~ tau * `t (s)`"
    assert core.with_column("v ~ a * t + b * u", "t", "u") == "v ~ a * t + b * u"
