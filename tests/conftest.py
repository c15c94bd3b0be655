import gc
import os

import pytest
from hypothesis import settings

os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="module")
def old_objects_frozen():
    """statsmodels' Holm adjustment runs the garbage collector, which would walk all that is loaded."""
    gc.freeze()
