"""The teaching layer: figures, explorers, exercises, handouts, reports and the command line.

The names that lessons use are listed in ``__init__.pyi``. Each loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
