"""A self-tuning Metropolis sampler for log densities with no gradient. Begin with `sample`.

Each name is loaded when it is first used, so that importing this package takes no time.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
