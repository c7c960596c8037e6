"""Refits the mixture q by EM, and splits or merges components if the penalised loss falls."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats, Ints
from core.constants import Tuning
from core.fitting.defensive import with_defensive_layer
from core.fitting.gauss_newton import Fit, Fitting, initial_fit, penalty_of_terms, with_radial_fit
from core.fitting.objective import Loss, TrainingSet, loss
from core.fitting.ordering import CoordinateFlags, causal_order, funnel_directions, with_funnels
from core.proposal.component import Component, as_mixture, linear_component
from core.proposal.factors import simplest, whitened
from core.proposal.mixture import log_pdf
from core.search.bfgs import Laplace
from core.search.merging import heaviest_modes
from core.tuning.covariance import learned_factor


def refitted(
    components: list[Component],
    training: TrainingSet,
    draws: Floats,
    flags: CoordinateFlags,
    is_slow: bool = False,
) -> list[Component]:
    """One EM step. `draws` are rows in the chains' order, and give the covariances.

    A map can fit every evaluated point and still put mass between modes. Only `is_slow` shows that.
    """
    components = _em_step(components, training, draws, flags)
    current = _loss(components, training)
    if not (
        current.residual_sd > Tuning.FITS_BADLY
        or (is_slow and current.residual_sd > Tuning.NEAR_PERFECT)
    ):
        return components
    rivals = []
    if len(components) > 1:
        # One map may do for all. The others stay at a low weight, in case they are true modes.
        main, *rest = sorted(components, key=lambda component: -component.weight)
        whole = refitted_component(replace(main, weight=1.0), training, draws, flags)
        rivals.append([whole, *_at_min_weight(rest)])
    has_draws = training.weights.sum() > Tuning.DRAWS_TO_SPLIT * draws.shape[1]
    may_split = has_draws and len(components) < Tuning.MAX_MODES
    if may_split and (more := _with_another_component(components, training, current, draws)):
        rivals.append(_em_step(more, training, draws, flags))
    scored = [(current, components), *((_loss(rival, training), rival) for rival in rivals)]
    return min(scored, key=lambda pair: pair[0].total + _penalty(pair[1]))[1]


def with_modes(components: list[Component], modes: list[Laplace]) -> list[Component]:
    """Adds a Laplace fit at each mode, so that no refit can lose one.

    Beyond those that have fitted components, it has to carry the mode's whole weight.
    """
    laplace = laplace_components(modes, Tuning.MAX_ANCHORED) if modes else []
    if len(laplace) < 2:
        return components
    return [*components, *_at_min_weight(laplace[: Tuning.MAX_MODES]), *laplace[Tuning.MAX_MODES :]]


def _at_min_weight(components: list[Component]) -> list[Component]:
    return [
        replace(each, weight=Tuning.MIN_COMPONENT_WEIGHT / len(components)) for each in components
    ]


def _responsibilities(components: list[Component], positions: Floats) -> Floats:
    return log_pdf(as_mixture(components), positions)[1].sum(axis=2)


def assignments_of(components: list[Component], positions: Floats) -> Ints:
    """The component with the highest responsibility for each row."""
    return _responsibilities(components, positions).argmax(axis=1)


def _loss(components: list[Component], training: TrainingSet) -> Loss:
    return loss(training, log_pdf(as_mixture(components), training.positions)[0])


def _penalty(components: list[Component]) -> float:
    """For each component: its terms, a nat for each mean and covariance, and 10 more."""
    dim = len(components[0].order)
    return sum(penalty_of_terms(each.terms) + 10 + dim * (dim + 3) / 2 for each in components)


def _em_step(
    components: list[Component], training: TrainingSet, draws: Floats, flags: CoordinateFlags
) -> list[Component]:
    """Fit component k to π·rₖ, where rₖ is its responsibility, and update its weight."""
    if len(components) == 1:
        return [refitted_component(components[0], training, draws, flags)]
    responsibilities = _responsibilities(components, training.positions)
    assignments = assignments_of(components, draws)
    total_weight, fitted = sum(each.weight for each in components), []
    for index, component in enumerate(components):
        responsibility = responsibilities[:, index]
        own = TrainingSet(
            training.positions,
            training.log_targets + np.log(responsibility),
            training.weights * responsibility,
            training.observation_weight,
        )
        # The old weight is a prior worth 20 draws, since chains may not have crossed over yet.
        count = training.weights @ responsibility + 20 * component.weight / total_weight
        weight = count / (training.weights.sum() + 20) + Tuning.MIN_COMPONENT_WEIGHT / len(
            components
        )
        lowest = own.log_targets[own.weights > 0.1 * training.weights.mean()].min(initial=np.inf)
        own = own.where(
            (responsibility > 0.2) & (own.log_targets > lowest - Tuning.MAX_LOG_TARGET_DROP)
        )
        component = refitted_component(component, own, draws[assignments == index], flags)
        fitted.append(replace(component, weight=float(weight)))
    return fitted


def _with_another_component(
    components: list[Component], training: TrainingSet, current: Loss, draws: Floats
) -> list[Component] | None:
    """Split a component by 2-means, seeded at the draw where the loss most wants a higher q."""
    seed = training.positions[np.argmax(current.gradient_terms * (training.weights > 0))]
    index = int(assignments_of(components, seed[None])[0])
    parent, own = components[index], draws[assignments_of(components, draws) == index]
    if len(own) == 0:
        return None
    white = whitened(own - seed, parent.factor)
    centres = np.array([np.zeros_like(seed), white.mean(axis=0)])
    for _ in range(5):
        new, old = centres
        is_new = white @ (new - old) > (new @ new - old @ old) / 2
        if not 4 * len(seed) + 12 < is_new.sum() < len(own) - 4 * len(seed) - 12:
            return None
        centres = np.array([white[is_new].mean(axis=0), white[~is_new].mean(axis=0)])
    halves = []
    for rows in (own[is_new], own[~is_new]):
        factor = learned_factor(rows[None], parent.factor)
        half = linear_component(rows.mean(axis=0), factor, parent.order, 30.0, whiten=True)
        halves.append(replace(half, weight=parent.weight * len(rows) / len(own)))
    return [*components[:index], *halves, *components[index + 1 :]]


def refitted_component(
    component: Component, training: TrainingSet, draws: Floats, flags: CoordinateFlags
) -> Component:
    """Improve the map, and if it still fits poorly compare it with one fitted from scratch."""
    dim = len(component.order)
    if len(training.log_targets) < 12 + 4 * dim or len(draws) < 8 or not training.weights.sum() > 1:
        return component
    factor = learned_factor(draws[None], component.factor)
    funnels = funnel_directions(training.positions, training.log_targets, training.weights)
    funnels = funnels * ~flags.is_quadratic
    fitting = Fitting(component, training)
    if dim > Tuning.MANY_DIMS and fitting.fit.loss.residual_sd > 1 and fitting.fit.cost < np.inf:
        refitting = Fitting(with_radial_fit(fitting.fit, training), training)
        fitting = min(fitting, refitting, key=lambda each: each.fit.cost)
    best = fitting.improve()
    # Only a map that was built for a funnel extrapolates into it, however well another fits.
    lacks_funnel = bool(np.any((funnels[component.order] != 0) & (component.funnels == 0)))
    is_good = best.cost < np.inf and best.loss.residual_sd < Tuning.FITS_BADLY
    # In many dimensions a fresh map is slow to fit, and seldom better.
    is_futile = dim > Tuning.MANY_DIMS and (
        component.beat_fresh_fit or training.weights.sum() < dim
    )
    beat_fresh_fit = False
    if lacks_funnel or not (is_good or is_futile) or best.cost == np.inf:
        fresh = _fresh_fit(training, factor, flags, funnels)
        beat_fresh_fit = not fresh.penalised_loss < best.penalised_loss
        best = best if beat_fresh_fit else fresh
    if best.cost < np.inf:
        component = with_defensive_layer(
            replace(best.component, weight=component.weight, residual_sd=best.loss.residual_sd),
            best.pdf.squares,
            training.weights,
        )
    return replace(component, factor=factor, beat_fresh_fit=beat_fresh_fit)


def _fresh_fit(training: TrainingSet, factor: Floats, flags: CoordinateFlags, funnels: Ints) -> Fit:
    """Whitening mixes the coordinates, which hides a sparse structure. So try without it too."""
    centre = training.weights @ training.positions / training.weights.sum()
    order = causal_order(training.positions - centre, training.weights, factor, flags, funnels)
    dof = 30.0 + 5 * len(order)
    frames = [True, False] if len(factor) > 1 else [True]
    plain = [linear_component(centre, factor, order, dof, whiten) for whiten in frames]
    prepared = [with_funnels(component, funnels, flags.is_positive) for component in plain]
    fittings = [Fitting(initial_fit(component, training), training) for component in prepared]
    return min(fittings, key=lambda each: each.improve(1, fit_tails=False).penalised_loss).improve()


def laplace_weights(modes: list[Laplace]) -> Floats:
    evidences = np.exp([mode.evidence - modes[0].evidence for mode in modes])
    return np.nan_to_num(evidences / evidences.sum(), nan=1 / len(modes))


def laplace_component(mode: Laplace) -> Component:
    dim = len(mode.centre)
    dof = 10.0 + 10 * dim
    return linear_component(mode.centre, simplest(mode.axes), np.arange(dim), dof, whiten=True)


def laplace_components(modes: list[Laplace], most: int = Tuning.MAX_MODES) -> list[Component]:
    """Student-t Laplace approximations. Each has some weight, since its evidence may be wrong."""
    modes = heaviest_modes(modes, most)
    weights = laplace_weights(modes) + Tuning.DEFENSIVE_WEIGHT / len(modes)
    return [
        replace(laplace_component(mode), weight=float(weight))
        for mode, weight in zip(modes, weights, strict=True)
    ]
