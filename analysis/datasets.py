"""The course's data sets. Origins and licences are in ``data/README.md``."""

import pandas as pd

from analysis.resources import DATA


def school_sizes() -> pd.Series:
    """Load the 58 simulated school sizes of Kitakado's lecture.

    Returns
    -------
    pandas.Series
        The number of animals in each detected school, named ``size``.
    """
    return pd.read_csv(DATA / "school_sizes.csv")["size"]


def adelie_penguins() -> pd.DataFrame:
    """Load 151 Adélie penguins measured by Kristen Gorman and the Palmer Station LTER.

    Returns
    -------
    pandas.DataFrame
        One row a bird, with columns ``flipper_length_mm`` and ``body_mass_g``.
    """
    return pd.read_csv(DATA / "adelie_penguins.csv")


def albatross_bycatch() -> pd.DataFrame:
    """Load the albatross bycatch table of Hilborn & Mangel (1997).

    Returns
    -------
    pandas.DataFrame
        A tally: the number of ``hauls`` that caught each number of ``birds``.
    """
    return pd.read_csv(DATA / "albatross_bycatch.csv")
