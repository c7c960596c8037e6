import pytest

from benchmarks import ablation, cases


@pytest.mark.parametrize("mechanism", ablation.mechanisms())
def test_each_switch_still_fits_the_code(mechanism):
    assert ablation.outcome(cases.builtin("banana", 2), 1, 3000, mechanism).evaluations > 1000


def test_a_switch_changes_the_run_and_is_undone():
    case = cases.builtin("banana", 2)
    whole, without, again = (
        ablation.outcome(case, 1, 50_000, off) for off in (None, "nonlinear terms", None)
    )
    assert whole == again
    assert without.evaluations > 1.5 * whole.evaluations
