"""What a running notebook calls: figures, explorers, exercises and the sections of a report.

The names that lessons use are listed in ``__init__.pyi``. Each loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
