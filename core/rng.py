"""Random numbers from four words of state, so that a chain's generator is a plain array.

The bits are Doty-Humphrey's SFC64, the same stream as `numpy.state.SFC64`. Normal variates
come from the ziggurat of Marsaglia and Tsang (2000).
"""

import math

import numpy as np

from core.arrays import Floats, Words
from core.compiling import inlined, outlined

# With this many layers, 99.6% of variates cost one multiplication and one comparison.
LAYERS = 1024
# Where the tail begins: the one value for which the layers' equal areas end at x = 0.
TAIL = 4.038849846109504


def _layer_edges() -> Floats:
    height = math.exp(-0.5 * TAIL**2)
    area = TAIL * height + math.sqrt(math.pi / 2) * math.erfc(TAIL / math.sqrt(2))
    edges = [area / height, TAIL]
    while len(edges) < LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


EDGES = _layer_edges()
HEIGHTS = np.exp(-0.5 * EDGES**2)

Generator = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


def seeded(seed: np.random.SeedSequence) -> Words:
    return np.array(np.random.SFC64(seed).state["state"]["state"], dtype=np.uint64)


@inlined
def _next(generator: Generator) -> tuple[np.uint64, Generator]:
    a, b, c, counter = generator
    bits = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return bits, (
        b ^ (b >> np.uint64(11)),
        c + (c << np.uint64(3)),
        rotated + bits,
        counter + np.uint64(1),
    )


@inlined
def _load(state: Words) -> Generator:
    return state[0], state[1], state[2], state[3]


@inlined
def _store(state: Words, generator: Generator) -> None:
    state[0], state[1], state[2], state[3] = generator


@inlined
def uniform(state: Words) -> float:
    """Strictly between 0 and 1."""
    bits, generator = _next(_load(state))
    _store(state, generator)
    return (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52


@inlined
def _in_layer(bits: np.uint64) -> tuple[np.uint64, float]:
    layer = bits & np.uint64(LAYERS - 1)
    return layer, float(np.int64(bits) >> 11) * 2.0**-52 * EDGES[layer]


@outlined
def _tail_or_wedge(state: Words, layer: np.uint64, x: float) -> float:
    """Finish a variate that fell in the tail or in the wedge at a layer's end."""
    while abs(x) >= EDGES[layer + np.uint64(1)]:
        if layer == 0:
            while True:
                excess = -math.log(uniform(state)) / TAIL
                if -2 * math.log(uniform(state)) > excess * excess:
                    return math.copysign(TAIL + excess, x)
        low, high = HEIGHTS[layer], HEIGHTS[layer + np.uint64(1)]
        if low + uniform(state) * (high - low) < math.exp(-0.5 * x * x):
            break
        bits, generator = _next(_load(state))
        _store(state, generator)
        layer, x = _in_layer(bits)
    return x


@inlined
def _normal(state: Words, generator: Generator) -> tuple[float, Generator]:
    bits, generator = _next(generator)
    layer, x = _in_layer(bits)
    if abs(x) < EDGES[layer + np.uint64(1)]:
        return x, generator
    _store(state, generator)
    x = _tail_or_wedge(state, layer, x)
    return x, _load(state)


@outlined
def normal(state: Words) -> float:
    x, generator = _normal(state, _load(state))
    _store(state, generator)
    return x


@outlined
def fill_normal(state: Words, out: Floats) -> None:
    generator = _load(state)  # in registers for the whole loop
    for i in range(len(out)):
        out[i], generator = _normal(state, generator)
    _store(state, generator)


@outlined
def gamma(state: Words, shape: float) -> float:
    """Gamma(shape, 1), by the method of Marsaglia and Tsang (2000)."""
    boost = uniform(state) ** (1 / shape) if shape < 1 else 1.0
    offset = shape + 2 / 3 if shape < 1 else shape - 1 / 3
    while True:
        x = normal(state)
        root = 1 + x / math.sqrt(9 * offset)
        cube = root * root * root
        if root <= 0:
            continue
        if math.log(uniform(state)) < 0.5 * x * x + offset * (1 - cube + math.log(cube)):
            return boost * offset * cube


@inlined
def choose(state: Words, probabilities: Floats) -> int:
    """An index, with the given probabilities. A certain first choice uses no random number."""
    if probabilities[0] >= 1:
        return 0
    left, chosen = uniform(state), 0
    for index in range(len(probabilities)):
        if probabilities[index] > 0:
            chosen = index
            left -= probabilities[index]
            if left < 0:
                break
    return chosen
