import pytest
from helpers import REFERENCE
from hypothesis import settings

collect_ignore = ["neighbour_joining.py"]  # importing it would register its engine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def reference():
    if not REFERENCE.is_dir():
        pytest.skip("set CLADEBENCH_REFERENCE to the folder of other people's data")
    return REFERENCE
