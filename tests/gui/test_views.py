"""The numbers that core works out for the window."""

import numpy as np
import pytest
from matplotlib.path import Path

import core


def view_of(draws):
    return core.DrawsView([f"p{n}" for n in range(draws.shape[2])], draws, 1, draws)


def share_inside(lines, points):
    return np.mean(sum(Path(line).contains_points(points) for line in lines) % 2)


@pytest.mark.parametrize(
    ("name", "dim", "pair"), [("banana", 2, (1, 0)), ("mixture", 2, (0, 1)), ("funnel", 5, (0, 3))]
)
def test_exact_regions_hold_their_shares(name, dim, pair):
    family = core.target(name, dim=dim).family
    points = family.draw(20_000, np.random.default_rng(5))[:, pair]
    outlines = core.exact_regions(family, *pair).outlines
    assert outlines
    for share, lines in zip(core.CREDIBLE_LEVELS, outlines, strict=False):
        assert share_inside(lines, points) == pytest.approx(share, abs=0.02)


def test_a_corner_plot_survives_constant_and_missing_values():
    draws = np.random.default_rng(1).normal(size=(4, 2000, 4))
    draws[..., 2], draws[..., 3] = 7, np.nan
    corner = core.corner_view(view_of(draws), range(4))
    inner = corner.pairs[0, 1].outlines[0]
    assert share_inside(inner, draws.reshape(-1, 4)[:, :2]) == pytest.approx(0.68, abs=0.02)
    assert corner.pairs[0, 2].outlines == corner.pairs[1, 3].outlines == []


def test_ranks_are_level_for_chains_that_agree_even_with_ties():
    draws = np.random.default_rng(1).integers(2, size=(4, 8000, 1)).astype(float)
    assert core.chain_view(view_of(draws), 0).ranks == pytest.approx(1, abs=0.2)
    draws[0] += 5
    assert core.chain_view(view_of(draws), 0).ranks[0, :15].sum() == 0


def test_the_outline_is_two_deviations_of_the_proposal():
    covariance = np.array([[4, 0, -1.5], [0, 1, 0], [-1.5, 0, 1]])
    run = core.sample(core.target("normal", dim=3), core.Fixed(0.3, covariance), draws=50, seed=1)
    moves = core.moves_view(run.snapshot(), 0, 2)
    assert np.array_equal(moves.position, run.draws[0, -1, [0, 2]])
    steps = moves.outline - moves.position
    precision = np.linalg.inv(0.3**2 * covariance[::2, ::2])
    assert np.einsum("ni,ij,nj->n", steps, precision, steps) == pytest.approx(4)


def test_lagged_pairs_of_an_ar1_series():
    draws = np.random.default_rng(1).normal(size=(4, 4000, 1))
    for step in range(1, 4000):
        draws[:, step] += 0.8 * draws[:, step - 1]
    memory = core.lag_view(view_of(draws), 0, lag=3)
    assert memory.correlation == pytest.approx(0.8**3, abs=0.04)
    assert np.corrcoef(memory.pairs.x, memory.pairs.y)[0, 1] == pytest.approx(0.8**3, abs=0.1)


def test_pooling_the_history_keeps_its_totals():
    history = core.sample(core.target("normal"), "adaptive", draws=5000, seed=1).record.history
    pooled = core.pooled_history(history)
    assert len(pooled.steps) < len(history.steps) / 3
    totals = [np.diff(each.steps, prepend=0) @ each.acceptance_rate for each in (history, pooled)]
    assert totals[0] == pytest.approx(totals[1])


def test_table_rows_put_the_failing_first_and_paste_as_text():
    draws = np.random.default_rng(1).normal(size=(4, 500, 2))
    draws[0, :, 1] += 3
    rows = core.table_rows(core.summarize(draws, ["fine", "=1+1"]), chains=4)
    assert [(row.name, "R-hat" in row.failing) for row in rows] == [("=1+1", True), ("fine", False)]
    assert core.rows_as_text(rows).splitlines()[1].startswith("'=1+1\t")
