"""Refits the learned proposal, and changes its number of parts where that fits better."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats, Ints
from core.fitting.defensive import defensive_components, with_defensive_layer
from core.fitting.gauss_newton import Fit, Fitting, initial_fit, penalty_of_terms, with_radial_fit
from core.fitting.objective import GOOD_ENOUGH, HOPELESS, Loss, TrainingSet, loss
from core.fitting.ordering import CoordinateFlags, causal_order, funnel_directions, with_funnels
from core.proposal.component import Component, as_mixture, linear_component
from core.proposal.factors import simplest, whitened
from core.proposal.mixture import Mixture, log_pdf
from core.search.bfgs import Laplace
from core.search.merging import MAX_MODES, heaviest_modes
from core.tuning.covariance import learned_factor

MAX_COMPONENTS = 8
# Every part keeps this much weight between them, so that no known mode is ever lost.
MIN_COMPONENT_WEIGHT = 0.04
# With residuals beyond this, another number of parts is worth a try.
FITS_BADLY = 0.5
# Effective draws for each dimension, without which a new part would only fit noise.
DRAWS_TO_SPLIT = 15


def refitted(
    components: list[Component],
    training: TrainingSet,
    draws: Floats,
    flags: CoordinateFlags,
    is_slow: bool = False,
) -> list[Component]:
    """`draws` are rows in the chains' order, from which the covariances are learned.

    A map can fit every level and still waste its mass between modes, which only `is_slow` shows.
    """
    components = _each_refitted(components, training, draws, flags)
    state = _loss(components, training)
    if not (state.spread > FITS_BADLY or (is_slow and state.spread > 1.5 * GOOD_ENOUGH)):
        return components
    rivals = [components]
    if len(components) > 1:
        # One map may do for all. The other parts stay as spares, in case they are true modes.
        main, *rest = sorted(components, key=lambda component: -component.weight)
        whole = refitted_component(replace(main, weight=1.0), training, draws, flags)
        rivals.append(
            [
                whole,
                *(
                    replace(component, weight=MIN_COMPONENT_WEIGHT / len(rest))
                    for component in rest
                ),
            ]
        )
    may_split = (
        len(components) < MAX_COMPONENTS
        and training.weights.sum() > DRAWS_TO_SPLIT * draws.shape[1]
    )
    if may_split and (more := _with_another_component(components, training, state, draws)):
        rivals.append(_each_refitted(more, training, draws, flags))
    return min(rivals, key=lambda rival: _loss(rival, training).total + _penalty(rival))


def assembled(components: list[Component], peaks: list[Laplace], defensive_share: float) -> Mixture:
    """The parts, their scouts, and each peak's first fit, so that no poor refit can lose a mode."""
    firsts = (
        laplace_components(peaks)
        if len(heaviest_modes(peaks)) > 1 and len(peaks) <= MAX_MODES
        else []
    )
    spares = [replace(component, weight=MIN_COMPONENT_WEIGHT / len(firsts)) for component in firsts]
    return as_mixture([*components, *defensive_components(components, defensive_share), *spares])


def _responsibilities(components: list[Component], positions: Floats) -> Floats:
    return log_pdf(as_mixture(components), positions)[1].sum(axis=2)


def _loss(components: list[Component], training: TrainingSet) -> Loss:
    return loss(training, log_pdf(as_mixture(components), training.positions)[0])


def _penalty(components: list[Component]) -> float:
    dim = len(components[0].order)
    return sum(
        penalty_of_terms(component.terms) + 10 + dim * (dim + 3) / 2 for component in components
    )


def _each_refitted(
    components: list[Component], training: TrainingSet, draws: Floats, flags: CoordinateFlags
) -> list[Component]:
    """One step of EM: each part learns the share of the target that it is responsible for."""
    if len(components) == 1:
        return [refitted_component(components[0], training, draws, flags)]
    shares, assignments = (
        _responsibilities(components, training.positions),
        _responsibilities(components, draws).argmax(axis=1),
    )
    fitted = []
    for index, component in enumerate(components):
        share = shares[:, index]
        own = TrainingSet(
            training.positions,
            training.log_targets + np.log(share),
            training.weights * share,
            training.observation_weight,
        )
        # The old weight counts as a few draws, since chains may not have crossed over yet.
        result = training.weights @ share + 20 * component.weight / sum(
            each.weight for each in components
        )
        weight = result / (training.weights.sum() + 20) + MIN_COMPONENT_WEIGHT / len(components)
        lowest = own.log_targets[own.weights > 0.1 * training.weights.mean()].min(initial=np.inf)
        own = own.where((share > 0.2) & (own.log_targets > lowest - HOPELESS))
        component = refitted_component(component, own, draws[assignments == index], flags)
        fitted.append(replace(component, weight=float(weight)))
    return fitted


def _with_another_component(
    components: list[Component], training: TrainingSet, state: Loss, draws: Floats
) -> list[Component] | None:
    """Grow a part, by two-means, from the point where the proposal falls shortest."""
    seed = training.positions[np.argmax(state.gradient_terms * (training.weights > 0))]
    index = int(_responsibilities(components, seed[None])[0].argmax())
    parent, own = (
        components[index],
        draws[_responsibilities(components, draws).argmax(axis=1) == index],
    )
    if len(own) == 0:
        return None
    white = whitened(own - seed, parent.factor)
    centres = np.array([np.zeros_like(seed), white.mean(axis=0)])
    for _ in range(5):
        is_new = (
            white @ (centres[0] - centres[1])
            > (centres[0] @ centres[0] - centres[1] @ centres[1]) / 2
        )
        if not 4 * len(seed) + 12 < is_new.sum() < len(own) - 4 * len(seed) - 12:
            return None
        centres = np.array([white[is_new].mean(axis=0), white[~is_new].mean(axis=0)])
    halves = []
    for rows in (own[is_new], own[~is_new]):
        factor = learned_factor(rows[None], parent.factor)
        half = linear_component(rows.mean(axis=0), factor, parent.order, 30.0, whiten=True)
        halves.append(replace(half, weight=parent.weight * len(rows) / len(own)))
    return [*components[:index], *halves, *components[index + 1 :]]


# With residuals this small, a map built afresh would gain too little to be worth its time.
FITS_WELL = 0.3
# Or this small, if the map has just beaten one.
FITS_FAIRLY = 0.6
MANY_DIMS = 30
# Unless the chains mix so slowly that their levels have less trust than this.
MIXING_WELL = 0.3
# In nats for each point: what it is worth for a map to know of a neck.
FORESIGHT = 0.25


def refitted_component(
    component: Component, training: TrainingSet, draws: Floats, flags: CoordinateFlags
) -> Component:
    dim = len(component.order)
    if len(training.log_targets) < 12 + 4 * dim or len(draws) < 8 or not training.weights.sum() > 1:
        return component
    factor = learned_factor(draws[None], component.factor)
    funnels = (
        funnel_directions(training.positions, training.log_targets, training.weights)
        * ~flags.is_quadratic
    )
    fitting = Fitting(component, training)
    if dim > MANY_DIMS and fitting.fit.loss.spread > 1 and fitting.fit.cost < np.inf:
        refitting = Fitting(with_radial_fit(fitting.fit, training), training)
        fitting = min(fitting, refitting, key=lambda each: each.fit.cost)
    best = fitting.improve()
    # A map that knows of a neck carries on into it, however well another fits the draws so far.
    is_blind = bool(np.any((funnels[component.order] != 0) & (component.funnels == 0)))
    good_enough = FITS_FAIRLY if component.was_defended else FITS_WELL
    was_defended = False
    is_good = (
        best.cost < np.inf
        and best.loss.spread < good_enough
        and training.observation_weight > MIXING_WELL
    )
    # In many dimensions a fresh map is dear, and seldom better.
    is_futile = dim > MANY_DIMS and (
        component.was_defended or best.loss.spread < FITS_FAIRLY or training.weights.sum() < dim
    )
    if is_blind or not (is_good or is_futile) or best.cost == np.inf:
        fresh = _fresh_fit(training, factor, flags, funnels)
        if (
            fresh.penalised_loss
            < best.penalised_loss
            + is_blind * FORESIGHT * training.observation_weight * len(training.log_targets)
        ):
            best = fresh
        was_defended = best is not fresh
    if best.cost < np.inf:
        component = with_defensive_layer(
            replace(best.component, weight=component.weight, residual_sd=best.loss.spread),
            best.surface.squares,
            training.weights,
        )
    return replace(component, factor=factor, was_defended=was_defended)


def _fresh_fit(training: TrainingSet, factor: Floats, flags: CoordinateFlags, funnels: Ints) -> Fit:
    """Whitening mixes the coordinates, which hides a sparse structure. So try without it too."""
    centre = training.weights @ training.positions / training.weights.sum()
    order = causal_order(training.positions - centre, training.weights, factor, flags, funnels)
    dof = 30.0 + 5 * len(order)
    frames = [True, False] if len(factor) > 1 else [True]
    plain = [linear_component(centre, factor, order, dof, whiten) for whiten in frames]
    fittings = [
        Fitting(
            initial_fit(with_funnels(component, funnels, flags.is_positive), training), training
        )
        for component in plain
    ]
    return min(
        fittings, key=lambda fitting: fitting.improve(1, fit_tails=False).penalised_loss
    ).improve()


def laplace_weights(peaks: list[Laplace]) -> Floats:
    masses = np.exp([peak.evidence - peaks[0].evidence for peak in peaks])
    return np.nan_to_num(masses / masses.sum(), nan=1 / len(peaks))


def laplace_components(peaks: list[Laplace]) -> list[Component]:
    """A little heavy in the tails, and with every peak tried whatever its weight seems to be."""
    peaks, dim = heaviest_modes(peaks), len(peaks[0].centre)
    return [
        replace(
            linear_component(
                peak.centre, simplest(peak.axes), np.arange(dim), 10.0 + 10 * dim, whiten=True
            ),
            weight=float(weight + 0.2 / len(peaks)),
        )
        for peak, weight in zip(peaks, laplace_weights(peaks), strict=True)
    ]
