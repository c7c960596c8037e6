"""A standard normal in a box, as each of the bridged libraries would write it."""

import numpy as np

import core


def names(dim: int) -> list[str]:
    return [f"p{n}" for n in range(dim)]


def from_lmfit(dim: int) -> core.Target:
    import lmfit

    params = lmfit.create_params(**{n: {"value": 0.1, "min": -9, "max": 9} for n in names(dim)})
    return core.from_lmfit(lambda p: np.array([each.value for each in p.values()]), params)


def from_cobaya(dim: int) -> core.Target:
    def likelihood(**p: float) -> float:
        return -0.5 * sum(p[name] ** 2 for name in listed)

    listed = names(dim)
    params = {name: {"prior": {"min": -9, "max": 9}} for name in listed}
    normal = {"external": likelihood, "input_params": listed}
    return core.from_cobaya({"likelihood": {"normal": normal}, "params": params})


def from_bilby(dim: int) -> core.Target:
    import bilby

    class Normal(bilby.Likelihood):
        def log_likelihood(self, parameters: dict[str, float]) -> float:
            return -0.5 * sum(value**2 for value in parameters.values())

    return core.from_bilby(Normal(), {name: bilby.prior.Uniform(-9, 9) for name in names(dim)})


BRIDGES = {"lmfit": from_lmfit, "Cobaya": from_cobaya, "bilby": from_bilby}
