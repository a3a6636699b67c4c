"""Exploration in contextual MDPs: UC³RL, the two linear algorithms, and baselines.

`__init__.pyi` lists the public API, and docs/api.md describes it. Nothing imports Streamlit.
"""

import lazy_loader

from cmdp_core.common.version import VERSION as __version__

# Lazily, so that `cmdp-lab app` starts its server without waiting for Numba.
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["__version__", *_names]
__dir__ = __all__.copy
