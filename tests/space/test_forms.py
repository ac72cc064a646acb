import pytest

from space.pages.forms import ENTRY, GROUPS
from space.pages.host import FORMS
from space.pages.settings import settings_of
from vbe import InputError, Settings
from vbe.jobs.actions import ACTIONS

UNTOUCHED = {"features": [], "utility": ["wer", "mos"], "utility_subset": "", "language": "en", "whisper": ""}


def test_every_evaluation_has_a_form_that_shows_what_it_needs():
    forms = {form.action: form for group in ([ENTRY], FORMS, *GROUPS.values()) for form in group}
    assert set(forms) == set(ACTIONS) - {"demo", "baselines"}  # which are buttons
    for name, form in forms.items():
        assert {*form.shown, *form.folded} == {*ACTIONS[name].files, *ACTIONS[name].options} - {"fallback"}
        assert set(form.shown) >= set(ACTIONS[name].needs)


def test_untouched_options_are_the_defaults():
    assert settings_of(UNTOUCHED) == Settings()


def test_options_become_settings():
    given = {"features": ["f0"], "models": "ecapa=/weights", "utility": [], "utility_subset": " 20 "}
    wanted = Settings(features=["f0", "ecapa=/weights"], utility=[], utility_subset=20)
    assert settings_of(UNTOUCHED | given) == wanted
    with pytest.raises(InputError, match="whole number"):
        settings_of(UNTOUCHED | {"utility_subset": "half"})
