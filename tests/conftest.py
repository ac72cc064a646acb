import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from vbe.sample import SPEECH

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real speech, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        if os.environ.get("CI") == "true":
            pytest.fail("CI must run the tests on real speech, and ../shared/data is missing")
        pytest.skip("needs the real speech in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def parity_files():
    """For comparing with other implementations: 40 real voices if they are here, and the sample's 12."""
    return sorted(SHARED_DATA.glob("eval/*/*/*.flac"))[::24], sorted(SPEECH.glob("*/*_01.opus"))


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """Keeps tests out of the user's store, and lets them share one feature cache."""
    path = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VBE_HOME", str(path))
        yield path


@pytest.fixture
def cold_home(tmp_path, monkeypatch):
    """An empty store and an empty cache."""
    monkeypatch.setenv("VBE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def home(cold_home, shared_home):
    """An empty store over the shared cache and models."""
    cold_home.mkdir()
    for name in ("cache", "models"):
        (shared_home / name).mkdir(exist_ok=True)
        (cold_home / name).symlink_to(shared_home / name)
    return cold_home


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call():
    """Hypothesis reads every loaded module, which makes SpeechBrain's lazy ones import missing extras."""
    for name, module in list(sys.modules.items()):
        if type(module).__module__.startswith("speechbrain"):
            del sys.modules[name]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems():
    pytest_runtest_call()
