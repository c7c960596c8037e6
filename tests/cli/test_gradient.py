import pytest

import core


def test_the_flag_gives_a_built_in_its_gradient(tune):
    found = tune(
        "run normal -d 3 --gradient -m adaptive --proposal langevin --seed 1 --json"
    ).json()
    target = core.target("normal", 3, gradient=True)
    run = core.sample(target, core.Adaptive(0.574, proposal="langevin"), seed=1)
    assert found["parameters"] == run.summary().as_dict()["parameters"]


@pytest.mark.parametrize(
    "line",
    [
        "compare normal -m fixed --evaluations 500",
        "sweep normal --scales 0.5,1 --steps 200",
        "replicate normal --count 4 --draws 20",
    ],
)
def test_every_command_takes_it_and_asks_for_it(tune, line):
    assert tune(f"{line} --proposal hamiltonian --seed 1 --gradient").status == 0
    refused = tune(f"{line} --proposal hamiltonian")
    assert refused.status
    assert "--gradient" in refused.err


def test_a_model_file_gives_its_own(tune):
    assert "defines gradient(x)" in tune("run model.py --gradient").err
