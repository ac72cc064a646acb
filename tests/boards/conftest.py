import pytest


@pytest.fixture(scope="module")
def arena(data, shared_home, tmp_path_factory):
    """A store for one module's tests, over the shared cache."""
    folder = tmp_path_factory.mktemp("arena")
    (folder / "home").mkdir()
    for name in ("cache", "models"):
        (shared_home / name).mkdir(exist_ok=True)
        (folder / "home" / name).symlink_to(shared_home / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VBE_HOME", str(folder / "home"))
        yield folder
