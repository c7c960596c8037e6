"""The words shapes, simplex, ordered and integer, as a user gives them."""

import numpy as np
import pytest
from scipy import stats

import core
from core.cli import main


def flat(x):
    return 0.0


def calls_of(**words):
    seen = []
    target = core.Target(lambda x: seen.append(x) or -np.sum(np.hstack(flatten(x)) ** 2), **words)
    return core.sample(target, "fixed", draws=40, warmup=20, seed=1), seen


def flatten(x):
    return [np.ravel(each) for each in x.values()] if isinstance(x, dict) else x


def test_arrays_are_concatenated_in_c_order_and_passed_by_name():
    words = {"names": ["a", "z", "k"], "shapes": {"z": (2, 3)}, "integer": ["k"], "named": True}
    run, seen = calls_of(**words, fixed={"z[1]": [4, 5, 6], "z[0, 0]": 1})
    assert run.names == ["a", "z[0,1]", "z[0,2]", "k"]
    assert [type(seen[-1][name]) for name in "azk"] == [float, np.ndarray, int]
    assert seen[-1]["z"][1].tolist() == [4, 5, 6]
    assert run["z"].shape == (160, 2, 3)


def test_an_element_overrides_its_array():
    target = core.Target(
        flat,
        shapes={"w": 3},
        priors={"w[1]": stats.expon(), "w": stats.norm([0, 1, 2], 2)},
        bounds={"w": (-5, [6, 7, 8]), "w[2]": (-9, None)},
        labels={"w": r"$\omega$", "w[0]": "first"},
        start={"w": 1, "w[2]": 3},
    )
    assert target.parameters.lower.tolist() == [-5, 0, -9]
    assert target.parameters.upper.tolist() == [6, 7, np.inf]
    assert target.start.points.tolist() == [[1, 1, 3]]
    assert [target.labels[name] for name in target.names[:2]] == ["first", r"{\omega}_{1}"]
    expected = stats.norm([0, 2], 2).logpdf([1, 3]).sum() - 2
    assert target.log_density([1, 2, 3]) == pytest.approx(expected)


@pytest.mark.parametrize("method", [*core.EXACT_METHODS, core.Tempering(learn=False)])
def test_the_density_sees_only_what_the_rules_allow(method):
    def log_density(p):
        assert p["w"].sum() == pytest.approx(1)
        assert 0 < p["w"][0] <= 0.5
        assert -1 <= p["t1"] < p["t2"] < 0.5 < p["t3"]
        assert 0 <= p["k"][0] < p["k"][1] <= 4
        return -p["t3"] - p["k"].sum()

    target = core.Target(
        log_density,
        ["t2", "w", "k", "t3", "t1", "half"],
        shapes={"w": 3, "k": 2},
        simplex=["w"],
        ordered=[("t1", "t2", "half", "t3"), "k"],
        integer=["k"],
        bounds={"w[0]": (0, 0.5), "t1": (-1, 9), "k": (-0.3, 4.7)},
        fixed={"half": 0.5},
        named=True,
    )
    run = core.sample(target, method, seed=1, draws=100, warmup=200)
    assert all(target.log_density(row) > -np.inf for row in run.flat[::20])


def test_the_log_density_is_zero_where_a_rule_is_broken():
    words = {"shapes": {"w": 2, "m": 2}, "simplex": ["w"], "ordered": ["m"], "integer": ["k"]}
    target = core.Target(flat, ["w", "m", "k"], **words)
    assert target.log_density([0.3, 0.7, 1, 2, 3]) == 0
    for point in ([0.3, 0.6, 1, 2, 3], [0.3, 0.7, 2, 1, 3], [0.3, 0.7, 1, 2, 3.5]):
        assert target.log_density(point) == -np.inf


BAD = {
    "parameter in shapes: 'v'": {"shapes": {"v": 2}},
    "shape of w must be a whole number": {"shapes": {"w": (2, 0)}},
    "shape of w there are 1,000,002 numbers": {"shapes": {"w": (1000, 1000)}},
    r"w\[0\] is both a name and an element": {"names": ["w", "w[0]"]},
    "simplex has a, which is one number": {"simplex": ["a"]},
    "ordered has a, which is one number": {"ordered": ["a", "b"]},
    r"simplex has w, of shape \(2, 2\).*'w\[0\]'": {"shapes": {"w": (2, 2)}, "simplex": ["w"]},
    r"w\[0\] to w\[2\] cannot sum to 1": {"simplex": ["w"], "bounds": {"w": (0, 0.3)}},
    r"w\[1\] is fixed": {"simplex": ["w"], "fixed": {"w[1]": 0.2}},
    r"w\[0\] cannot be both an integer and in a simplex": {"simplex": ["w"], "integer": ["w"]},
    "a and b cannot rise": {"ordered": [("a", "b")], "bounds": {"a": (2, 3), "b": (0, 1)}},
    r"w\[2\] cannot rise": {"ordered": ["w"], "integer": ["w"], "bounds": {"w": (0, 1)}},
    "ordered has a twice": {"ordered": [("a", "b"), ("a", "w[0]")]},
    "a and b are ordered, so all or none": {"ordered": [("a", "b")], "integer": ["a"]},
    "a cannot be both periodic and an integer": {"integer": ["a"], "periodic": {"a": (0, 7)}},
    "parameter in integer: 'c'": {"integer": ["c"]},
    "integer must be a list": {"integer": True},
    "a is an integer, but its bounds hold no": {"integer": ["a"], "bounds": {"a": (0.2, 0.8)}},
    "a is an integer, so its prior must be discrete": {
        "integer": "a",
        "priors": {"a": stats.norm()},
    },
    "a = 0.5, which is not a whole": {"integer": ["a"], "fixed": {"a": 0.5}},
    "start puts b = 0.5, which is not": {"integer": ["b"], "start": [0, 0.5, 0, 0, 0]},
    r"sum of w\[0\] to w\[2\] at 1.5": {"simplex": ["w"], "start": [0, 0, 0.5, 0.5, 0.5]},
    "a = 1 and b = 0, but they are ordered": {"ordered": [("a", "b")], "start": [1, 0, 0, 0, 0]},
    r"start gives w the shape \(2,\)": {"start": {"a": 0, "b": 0, "w": [1, 2]}},
    r"bounds of w must be a pair .* shape \(3,\)": {"bounds": {"w": ([0, 0], 1)}},
    "bounds of w, .* may be the lows and the highs": {
        "shapes": {"w": 2},
        "bounds": {"w": [(0, 1), (5, 10)]},
    },
    "bounds has 2 pairs": {"bounds": [(0, 1), (0, 1)]},
    r"prior of w .* each element of \(3,\)": {"priors": {"w": stats.norm([0, 1], 1)}},
    r"prior of w is of shape \(2,\)": {"priors": {"w": stats.dirichlet([1, 1])}},
    "prior of w must be a SciPy distribution": {"priors": {"w": stats.wishart(3, np.eye(3))}},
    "prior of a is discrete, so its values must be whole": {"priors": {"a": stats.poisson(2, 0.5)}},
    r"w\[0\] has a prior, and so has w": {
        "priors": {"w": stats.dirichlet([1, 1, 1]), "w[0]": stats.beta(1, 1)}
    },
}


@pytest.mark.parametrize("message", BAD)
def test_bad_use_names_the_parameter(message):
    with pytest.raises(core.InputError, match=message):
        core.Target(flat, **{"names": ["a", "b", "w"], "shapes": {"w": 3}} | BAD[message])


def test_emcees_pairs_and_blobs():
    run = core.sample(
        lambda x: (-x @ x, x.sum(), np.outer(x, x)), bounds=[(0, 1), (None, 0)], seed=1, draws=50
    )
    assert run["x1"].min() > 0 > run["x2"].max()
    np.testing.assert_allclose(run["blob1"], run["x1"] + run["x2"])
    np.testing.assert_allclose(run["blob2"][:, 0, 1], run["x1"] * run["x2"])


def test_a_derived_array_is_copied_and_must_keep_its_shape():
    buffer = np.zeros(3)

    def reusing(x):
        buffer[:] = x[0]
        return -x @ x, {"three": buffer}

    run = core.sample(reusing, dim=1, seed=1, draws=50)
    np.testing.assert_array_equal(run["three"][:, 2], run["x1"])
    with pytest.raises(core.DensityError, match="same derived names and shapes"):
        core.sample(lambda x: (-x @ x, {"v": np.zeros(2 + (x[0] > 0))}), dim=1, seed=1)


def load(tmp_path, lines):
    text = f"names = ['a', 'b']\n{lines}\ndef log_density(x):\n    return -x @ x\n"
    (tmp_path / "model.py").write_text(text)
    return core.load_model(tmp_path / "model.py")


@pytest.mark.parametrize(
    "lines",
    [
        "from numpy import *",
        "shapes = [2.0, 3.5]; ordered = True; integer = 3; simplex = len",
        "import numpy; shapes = {'circle': 1.5}; ordered = numpy.arange(3); simplex = [[0, 1]]",
        "ordered = sorted([3, 1, 2]); integer = 'yes'; shapes = []",
    ],
)
def test_a_files_own_use_of_a_new_word_means_nothing(tmp_path, lines):
    target = load(tmp_path, lines)
    assert target.names == ["a", "b"]
    assert target.log_density([0.5, 0.25]) == -0.3125


@pytest.mark.parametrize(
    "lines",
    [
        "shapes = {'a': 2.5}",
        "shapes = {'circle': 3}",
        "ordered = ['low', 'high']",
        "ordered = names",
    ],
)
def test_a_clash_with_a_new_word_says_to_rename_it(tmp_path, lines):
    with pytest.raises(
        core.InputError, match=f"variable {lines.split()[0]} means something else, rename"
    ):
        load(tmp_path, lines)


@pytest.mark.parametrize(
    "lines",
    [
        "del names; shapes = {'m': 2}; ordered = ('m')",
        "del names; dim = 2; integer = ('x1')",
        "shapes = {'b': (2, 2)}; simplex = {'b[0]', 'b[1]'}",
        "import numpy; integer = numpy.array(['a'])",
    ],
)
def test_a_word_that_names_a_parameter_counts_in_any_form(tmp_path, lines):
    target = load(tmp_path, lines)
    assert target.log_density(np.full(target.dim, 0.3)) == -np.inf


def test_an_array_takes_a_pair_for_each_element():
    target = core.Target(flat, shapes={"w": 3}, bounds={"w": [(0, 1), (2, None), (4, 5)]})
    assert target.parameters.upper.tolist() == [1, np.inf, 5]


def test_the_command_starts_an_array_by_its_name_or_its_elements(tmp_path):
    load(tmp_path, "shapes = {'b': (2, 2)}")
    file, start = str(tmp_path / "run.mcmc"), "a=1,b=2,b[0,1]=3"
    main(["run", str(tmp_path / "model.py"), "--start", start, "--draws", "10", "-o", file])
    assert core.load(file).runs["auto"].record.plan["start"].tolist() == [[1, 2, 3, 2, 2]]


def test_a_files_words_count(tmp_path):
    target = load(
        tmp_path, "from numpy import *\nshapes = {'b': 2}; integer = ['a']; ordered = ['b']"
    )
    assert target.names == ["a", "b[0]", "b[1]"]
    assert [target.log_density(x) for x in ([1, 0, 1], [0.5, 0, 1], [1, 1, 0])] == [
        -2,
        -np.inf,
        -np.inf,
    ]
    with pytest.raises(core.InputError, match=r"low below high, not \(1, 0\)$"):
        load(tmp_path, "integer = ['a']; bounds = {'b': (1, 0)}")
