"""Maximum likelihood for ecologists: declare a model, fit it, and question the fit.

The public names are listed in ``__init__.pyi``. Each loads on first use, so that importing
one light module does not wait for SciPy and pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
