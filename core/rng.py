"""Random numbers from four words of state, so that a chain's generator is a plain array.

The bits are Doty-Humphrey's SFC64, the same stream as `numpy.random.SFC64`. Normal variates
come from the ziggurat of Marsaglia and Tsang (2000).
"""

import math

import numpy as np

from core.arrays import Floats, Words
from core.compiling import inlined, outlined

# With this many layers, 99.6% of variates cost one multiplication and one comparison.
LAYERS = 1024
# Where the tail begins: the one value for which the layers' equal areas end at the peak.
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
    turned = (c << np.uint64(24)) | (c >> np.uint64(40))
    return bits, (
        b ^ (b >> np.uint64(11)),
        c + (c << np.uint64(3)),
        turned + bits,
        counter + np.uint64(1),
    )


@inlined
def _load(random: Words) -> Generator:
    return random[0], random[1], random[2], random[3]


@inlined
def _store(random: Words, generator: Generator) -> None:
    random[0], random[1], random[2], random[3] = generator


@inlined
def uniform(random: Words) -> float:
    """Strictly between 0 and 1."""
    bits, generator = _next(_load(random))
    _store(random, generator)
    return (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52


@inlined
def _in_layer(bits: np.uint64) -> tuple[np.uint64, float]:
    layer = bits & np.uint64(LAYERS - 1)
    return layer, float(np.int64(bits) >> 11) * 2.0**-52 * EDGES[layer]


@outlined
def _beyond_the_core(random: Words, layer: np.uint64, x: float) -> float:
    """Finish a variate that fell in the tail or in the wedge at a layer's end."""
    while abs(x) >= EDGES[layer + np.uint64(1)]:
        if layer == 0:
            while True:
                excess = -math.log(uniform(random)) / TAIL
                if -2 * math.log(uniform(random)) > excess * excess:
                    return math.copysign(TAIL + excess, x)
        low, high = HEIGHTS[layer], HEIGHTS[layer + np.uint64(1)]
        if low + uniform(random) * (high - low) < math.exp(-0.5 * x * x):
            break
        bits, generator = _next(_load(random))
        _store(random, generator)
        layer, x = _in_layer(bits)
    return x


@inlined
def _normal(random: Words, generator: Generator) -> tuple[float, Generator]:
    bits, generator = _next(generator)
    layer, x = _in_layer(bits)
    if abs(x) < EDGES[layer + np.uint64(1)]:
        return x, generator
    _store(random, generator)
    x = _beyond_the_core(random, layer, x)
    return x, _load(random)


@outlined
def normal(random: Words) -> float:
    x, generator = _normal(random, _load(random))
    _store(random, generator)
    return x


@outlined
def fill_normal(random: Words, out: Floats) -> None:
    generator = _load(random)  # in registers for the whole loop
    for i in range(len(out)):
        out[i], generator = _normal(random, generator)
    _store(random, generator)


@outlined
def gamma(random: Words, shape: float) -> float:
    """Gamma(shape, 1), by the method of Marsaglia and Tsang (2000)."""
    boost = uniform(random) ** (1 / shape) if shape < 1 else 1.0
    mode = shape + 2 / 3 if shape < 1 else shape - 1 / 3
    while True:
        x = normal(random)
        root = 1 + x / math.sqrt(9 * mode)
        cube = root * root * root
        if root > 0 and math.log(uniform(random)) < 0.5 * x * x + mode * (
            1 - cube + math.log(cube)
        ):
            return boost * mode * cube


@inlined
def choose(random: Words, probabilities: Floats) -> int:
    """An index, with the given probabilities. A certain first choice uses no random number."""
    if probabilities[0] >= 1:
        return 0
    left, chosen = uniform(random), 0
    for index in range(len(probabilities)):
        if probabilities[index] > 0:
            chosen = index
            left -= probabilities[index]
            if left < 0:
                break
    return chosen
