"""Weights, temperatures and side files, and the files that must be refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import core
from tests.formats.readers.texts import LOG_L, NAMES, NOISE, POINTS, ROWS, W, cosmosis, ptmcmc, rows

WEIGHTED = {
    "MultiNest": {"1-.txt": rows(W, -2 * LOG_L, POINTS)},
    "PolyChord": {"pc.txt": rows(W / W.max(), -2 * LOG_L, POINTS), "pc.paramnames": NAMES},
    "PolyChord, unnamed": {"pc.txt": rows(W / W.max(), -2 * LOG_L, POINTS)},
    "UltraNest": {"weighted_post.txt": "weight logl a b\n" + rows(W, LOG_L, POINTS)},
    "Cobaya": {"c.1.txt": "# weight minuslogpost a b chi2\n" + rows(W, -LOG_L, POINTS, -LOG_L)},
    "dynesty": {"d.csv": "a,b,logl,logwt\n" + rows(POINTS, LOG_L, LOG_L - 900, sep=",")},
    "nautilus": {"n.csv": "a,b,log_w,log_l\n" + rows(POINTS, np.log(W), LOG_L, sep=",")},
    "R": {"r.csv": "a,b,.log_weight\n" + rows(POINTS, LOG_L, sep=",")},
    "CosmoSIS, written twice": {
        "o.txt": cosmosis("multinest", "like post weight")
        + rows(POINTS[:50], LOG_L[:50], LOG_L[:50], W[-50:], sep="\t")
        + rows(POINTS, LOG_L, LOG_L, W, sep="\t")
        + "#nsample=3000\n#log_z=-4\n"
    },
    "CosmoSIS, log weights": {
        "o.txt": cosmosis("nautilus", "log_weight post") + rows(POINTS, LOG_L, LOG_L, sep="\t")
    },
    "CosmoSIS, importance": {
        "o.txt": cosmosis("importance", "prior old_weight old_post log_weight prior post")
        + rows(POINTS, 0 * W, W**0.25, LOG_L, 0.75 * LOG_L, 0 * W, LOG_L, sep="\t")
    },
}


@pytest.mark.parametrize("program", WEIGHTED)
def test_weighted_samples_keep_their_weights(read, save, program):
    (name, text), *others = WEIGHTED[program].items()
    chains = read({name: save(text), **dict(others)})
    a, b = chains.summary()
    assert_allclose([a.mean, b.mean], W @ POINTS, rtol=1e-6)
    assert_allclose([a.sd, b.sd], 1, rtol=0.1)
    assert a.ess_bulk == pytest.approx(1 / (W @ W), rel=1e-6)
    assert np.isnan(a.rhat)
    assert chains.verdict.ok
    assert_allclose(chains.weights, W[None], rtol=1e-6)


def test_getdist_chains_with_fractional_weights_are_pooled_whole(read):
    weights = np.exp(ROWS[:, 0])
    weights[:500] = np.ceil(weights[:500])  # so one file alone would pass for counts
    table = np.column_stack([weights, ROWS[:, 1] ** 2, ROWS])
    texts = {"g_1.txt": rows(table[:500]), "g_2.txt": rows(table[500:]), "g.paramnames": NAMES}
    chains = read(texts, "g*")
    assert chains.summary()["a"].mean == pytest.approx(np.average(ROWS[:, 0], weights=weights))
    assert_allclose(read(texts, "g*", burn_in=100).flat, np.delete(ROWS, np.r_[:100, 500:600], 0))


def test_weighted_chains_that_disagree_are_not_ok(read):
    texts = {
        f"g_{n}.txt": rows(np.full(300, 0.5), NOISE[n, :, 0], NOISE[n] + 9 * n) for n in (0, 1)
    }
    [reason] = read(texts | {"g.paramnames": NAMES}, "g_?.txt").verdict.reasons
    assert "disagree" in reason


def cobaya(temperature):
    x = np.random.default_rng(3).normal(size=4000) * temperature**0.5
    columns = np.arange(4000) % 3 + 1, (x**2 / 2 + 900) / temperature, x, 0 * x + 900, x**2
    return "# weight minuslogpost x minuslogprior chi2\n" + rows(*columns)


HOT = "sampler:\n  mcmc:\n    temperature: 4\n"


@pytest.mark.parametrize(
    "texts",
    [
        {"c.1.txt": cobaya(4), "c.updated.yaml": HOT},
        {"c.1.txt": cobaya(4)},
        {"c.1.txt": cobaya(4).replace("chi2", "chi2__a"), "c.updated.yaml": HOT},
        {
            "c.1.txt": cobaya(4).partition("\n")[2],
            "c.paramnames": "x\np\nc\n",
            "c.properties.ini": "temperature = 4\n",
        },
    ],
    ids=["both", "by its columns", "by its yaml", "GetDist"],
)
def test_a_hot_chain_is_cooled(read, texts):
    chains = read(texts)
    assert chains.summary()["x"].sd == pytest.approx(1, rel=0.04)
    assert "temperature 4" in chains.notices[0]


def test_a_post_processed_chain_is_not_cooled_again(read):
    chains = read({"c.post.a.1.txt": cobaya(1), "c.post.a.updated.yaml": HOT + "post: {skip: 0}"})
    assert chains.weights is None


SIDE_FILES = {
    "Cobaya": (
        {
            "c.1.txt": cobaya(1),
            "data.json": "{}",
            "c.minimum.txt": "\n".join(cobaya(1).split("\n")[:2]) + "\n",
        },
        "c.input.yaml.locked c.locked c.updated.dill_pickle c.progress c.minimum c.logZ",
        (1, 7999, 1),
    ),
    "MultiNest": (
        WEIGHTED["MultiNest"] | {"1-post_equal_weights.dat": rows(ROWS, ROWS[:, 0])},
        "1-ev.dat 1-phys_live.points 1-stats.dat 1-summary.txt 1-resume.dat 1-post_separate.dat",
        (1, 3000, 2),
    ),
    "PolyChord": (
        WEIGHTED["PolyChord"] | {"pc_equal_weights.txt": rows(np.ones(1200), ROWS[:, 0], ROWS)},
        "pc.stats pc.resume pc_dead.txt pc_dead-birth.txt pc_phys_live.txt pc_prior.txt",
        (1, 3000, 2),
    ),
    "UltraNest": (
        WEIGHTED["UltraNest"] | {"equal_weighted_post.txt": "a b\n" + rows(ROWS)},
        "run.txt weighted_post_untransformed.txt",
        (1, 3000, 2),
    ),
}


@pytest.mark.parametrize("given", [".", "*"])
@pytest.mark.parametrize("program", SIDE_FILES)
def test_side_files_are_passed_over(read, program, given):
    texts, others, shape = SIDE_FILES[program]
    assert read(texts | dict.fromkeys(others.split(), "1 2 3\n"), given).draws.shape == shape


def test_counts_with_no_names_beside_them_are_not_ok(read):
    chains = read({"g_1.txt": rows(np.random.default_rng(1).geometric(0.3, 1200), ROWS)})
    assert "may be weights" in chains.verdict.reasons[0]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"o.txt": cosmosis("grid", "post") + "1\t2\t3\n"}, "grid sampler does not draw"),
        ({"o.txt": cosmosis("emcee", "post") + "1\t2\t3\n"}, "#walkers"),
        ({"o.txt": cosmosis("polychord", "weight") + "1\t2\t0.5\n" * 2}, "several times"),
        ({"s.csv": "lp__,a\n1,2\n# Adaptation terminated\n1,3\n"}, "Stan's warm-up"),
        ({"chain_2.5.txt": ptmcmc(ROWS)}, "hot chains"),
        ({"pc_dead-birth.txt": rows(ROWS)}, "holds no posterior"),
        ({"t.csv": "a,weight\n0.1,70.5\n0.2,71.5\n"}, "weights or a parameter"),
        ({"t.csv": "a,logwt\n0.1,nan\n0.2,1\n"}, "NaN"),
        ({"t.csv": "draw,variable,value\n1,a,0.5\n1,b,0.5\n2,a,0.5\n"}, "one value a draw"),
        ({"c.1.txt": cobaya(1), "c.updated.yaml": HOT}, "not of one run"),
        ({"c.1.txt": cobaya(1), "d.1.txt": cobaya(4)}, "temperatures differ"),
        ({"c.1.txt": cobaya(1), "c.post.a.1.txt": cobaya(1)}, "post-processed"),
        (dict.fromkeys(["1-.txt", "2-.txt"], WEIGHTED["MultiNest"]["1-.txt"]), "one at a time"),
        ({"a.log": "state\ta\tb\n0\t1\t2\n1\t1\t2\t3\n"}, "line 3 has 4 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_understood_is_refused_with_its_cause(read, texts, cause):
    with pytest.raises(core.FileError, match=cause):
        read(texts, "*")


def test_nested_samples_take_no_burn_in(read):
    with pytest.raises(core.InputError, match="no burn-in"):
        read(WEIGHTED["MultiNest"], burn_in=0.3)
