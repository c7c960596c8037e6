"""The coordinates that a stand-in is learned in: without bounds, and with none to spare."""

import numpy as np
from scipy.special import log_expit, logsumexp

from core.arrays import Floats
from core.kernels.constraints import LOG_ABOVE, LOG_BELOW, LOGIT, SAME, constrain, remove_bounds
from core.search.initial_points import off_the_bounds
from core.targets.parameters import Parameters


class Coordinates:
    """A point is in the user's coordinates, and its position in these.

    Each angle is cut open opposite `centre`. A simplex has the logs of its ratios to its last
    element.
    """

    def __init__(self, parameters: Parameters, centre: Floats) -> None:
        self.constraints, self._simplexes = remove_bounds(parameters, centre), parameters.simplexes
        self.is_kept = ~np.isin(np.arange(len(centre)), [group[-1] for group in self._simplexes])
        self._kinds = self.constraints.kinds[self.is_kept]
        self.dim, self.is_bounded = len(self._kinds), self._kinds != SAME

    def positions(self, points: Floats) -> Floats:
        positions = off_the_bounds(self.constraints, points)
        for group in self._simplexes:
            positions[:, group] -= positions[:, group[-1:]]
        return positions[:, self.is_kept]

    def points(self, positions: Floats) -> tuple[Floats, Floats]:
        """With the log Jacobian of each, which is −inf where a bound is broken."""
        full = np.zeros((len(positions), len(self.is_kept)))
        full[:, self.is_kept] = positions
        for group in self._simplexes:
            full[:, group] -= logsumexp(full[:, group], axis=1, keepdims=True)
        return constrain(self.constraints, full)

    def unwrapped(self, points: Floats) -> Floats:
        """Each angle measured from its cut."""
        lower, periods = self.constraints.lower, self.constraints.periods
        is_angle, points = periods > 0, points.copy()
        points[:, is_angle] = (points[:, is_angle] - lower[is_angle]) % periods[is_angle]
        return points

    def flattened(self, points: Floats) -> Floats:
        """Unwrapped, and without each simplex's last element."""
        return self.unwrapped(points)[:, self.is_kept]

    def log_distances(self, positions: Floats) -> Floats:
        """To each bound. A density that goes as a power of that distance is linear in them."""
        both = positions[:, self._kinds == LOGIT]
        one = positions[:, np.isin(self._kinds, (LOG_ABOVE, LOG_BELOW))]
        return np.hstack([one, log_expit(both), log_expit(-both)])

    def warped(self, positions: Floats, centre: Floats, offsets: Floats) -> Floats:
        """log(distance + δ) in place of log(distance), where δ is `offsets` times the centre's.

        An offset of 0 changes nothing, and a large one gives back the user's own scale.
        """
        kinds, columns = self._kinds, np.flatnonzero(self.is_bounded & (offsets > 0))
        warped = positions.copy()
        for i in columns:
            u, log_offset = positions[:, i], np.log(offsets[i])
            if kinds[i] == LOGIT:
                log_delta = log_offset + log_expit(-abs(centre[i]))
                above, below = (np.logaddexp(log_expit(each), log_delta) for each in (u, -u))
                warped[:, i] = above - below
            else:
                sign = 1 if kinds[i] == LOG_ABOVE else -1
                warped[:, i] = sign * np.logaddexp(sign * u, sign * centre[i] + log_offset)
        return warped
