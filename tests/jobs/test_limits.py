import tracemalloc

import joblib
import pytest

import core
from core.jobs.config import Plan, check_size


def never_called(x):
    raise AssertionError("the refusal should come first")


WIDE = core.Target(never_called, dim=1000)
NARROW = core.Target(never_called, dim=2)

TOO_LARGE = {
    "dim": (lambda: core.sample(never_called, dim=10**9), "from 1 to 5,000"),
    "dim with no gradient": (lambda: core.sample(never_called, dim=1001), "limit is 1,000"),
    "built-in": (lambda: core.target("correlated", 10**6), "to 1,000"),
    "chains": (lambda: core.sample(NARROW, chains=10**9), "from 1 to 10,000"),
    "draws": (lambda: core.sample(NARROW, draws=10**9), "fewer draws"),
    "ess": (lambda: core.sample(NARROW, ess=1e12), "lower ess"),
    "absurd ess": (lambda: core.sample(NARROW, ess=1e308), "ess must be"),
    "warm-up": (lambda: core.sample(WIDE, chains=10_000, draws=1), "ask for fewer chains"),
    "ladders": (lambda: core.sample(WIDE, core.Tempering(100), chains=400), "is 181 chains"),
    "chosen ladders": (lambda: core.sample(NARROW, "tempering", chains=10_000), "or rungs"),
    "compare": (lambda: core.compare(WIDE, ["fixed"] * 4, chains=400), "these 4 runs"),
    "its last method": (lambda: core.compare(NARROW, chains=10_000), "or rungs"),
    "starts": (lambda: core.sweep(WIDE, starts=1000), "from 1 to 312"),
    "scales": (lambda: core.sweep(NARROW, scales=10**9), "to 1,000"),
    "replicates": (lambda: core.replicate(WIDE, count=10**5), "from 2 to 1,951"),
}


@pytest.mark.parametrize("case", TOO_LARGE)
def test_a_refusal_comes_before_any_work_or_memory(case):
    call, cause = TOO_LARGE[case]
    with pytest.raises(core.InputError, match=cause):
        call()
    tracemalloc.start()  # only now, since the first call also imports
    try:
        with pytest.raises(core.InputError):
            call()
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_derived_numbers_count_in_a_run_and_in_its_extension():
    def wordy(x):
        return -(x[0] ** 2), {f"y{index}": x[0] for index in range(200)}

    with pytest.raises(core.InputError, match="the limit is"):
        core.sample(wordy, "fixed", dim=1, seed=1, draws=10**6)
    run = core.sample(wordy, "fixed", dim=1, seed=1, draws=10, warmup=0)
    with pytest.raises(core.InputError, match="the limit is"):
        run.extend(draws=10**6)


@pytest.mark.parametrize(
    ("dim", "words"),
    [(100, {"draws": 10**6}), (1000, {"draws": 10**5}), (10, {"draws": 10**7}),
     (50, {"chains": 1000}), (1000, {"chains": 128}), (100, {"ess": 500_000})],
)  # fmt: skip
def test_what_users_bring_is_within_the_limits(dim, words):
    for method in core.METHODS.values():
        check_size(Plan(**words), dim, [method()])


def of_dim(dim):
    return core.Target(never_called, dim=dim)


# Each call, and the most that docs/limits.md allows it.
EDGES = {
    "parameters": (lambda n: core.sample(of_dim(n), "fixed"), 1000),
    "chains": (lambda n: core.sample(NARROW, "fixed", chains=n), 10_000),
    "rungs": (lambda n: core.sample(NARROW, core.Tempering(n)), 100),
    "workers": (lambda n: core.sample(NARROW, "fixed", workers=n), 4096),
    "numbers": (lambda n: core.sample(of_dim(124), "fixed", draws=n), 10**6),
    "numbers by ess": (lambda n: core.sample(of_dim(124), "fixed", ess=n), 500_000),
    "chains compared": (lambda n: core.compare(of_dim(999), ["fixed"] * 2, chains=n), 244),
    "ladders": (lambda n: core.sample(of_dim(100), core.Tempering(100), chains=n), 1000),
    "scales": (lambda n: core.sweep(NARROW, scales=n), 1000),
    "starts": (lambda n: core.sweep(NARROW, starts=n), 1000),
    "wide starts": (lambda n: core.sweep(WIDE, starts=n), 312),
    "replicates": (lambda n: core.replicate(NARROW, count=n), 1_953_125 // 3),
    "wide replicates": (lambda n: core.replicate(WIDE, count=n), 1_953_125 // 1001),
}


@pytest.mark.parametrize("case", EDGES)
def test_a_limit_is_allowed_and_one_more_is_not(case):
    call, most = EDGES[case]
    # This backend stays in one thread, however many workers are asked for.
    with joblib.parallel_config("sequential"):
        with pytest.raises(core.DensityError, match="the refusal should come first"):
            call(most)
        with pytest.raises(core.InputError):
            call(most + 1)


def test_an_extension_may_reach_the_limit():
    run = core.sample(lambda x: -x @ x, "fixed", dim=124, seed=1, draws=10, warmup=0)
    assert run.extend(draws=10**6 - 10, max_evaluations=40).draws.shape[1] > 10
    with pytest.raises(core.InputError, match="500,000,500 numbers"):
        run.extend(draws=10**6 - 9)
