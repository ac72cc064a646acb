"""A form's fields, what they become, and the words in which errors name them."""

import re
from pathlib import Path

import pytest

from space.forms.drafts import Draft, draft_from, request_from
from space.forms.layout import layout_of
from space.forms.settings import settings_of
from space.forms.wording import in_form_words
from space.forms.words import FORMS
from vbe import Settings
from vbe.errors import BadField
from vbe.jobs.actions import ACTIONS
from vbe.store.runs import HOST, Visitor

FIELDS = layout_of(FORMS["privacy"]).settings
UNTOUCHED = {field.key: list(field.default) for field in FIELDS}


def test_every_evaluation_has_a_form_that_shows_what_it_needs():
    assert set(FORMS) == set(ACTIONS) - {"demo", "baselines"}  # which are buttons
    for name, form in FORMS.items():
        assert {*form.shown, *form.folded} == {*ACTIONS[name].files, *ACTIONS[name].options} - {"fallback"}
        assert set(form.shown) >= set(ACTIONS[name].needs)
        keys = [field.key for field in layout_of(form).fields]
        assert len(set(keys)) == len(keys)


def test_untouched_options_are_the_defaults():
    assert settings_of(UNTOUCHED, FIELDS) == Settings()


def test_options_become_settings_and_fill_the_form_again():
    given = {"features": ["f0"], "models": ["ecapa=/weights"], "utility": [], "utility_subset": [" 20 "]}
    request = request_from(Draft(values=UNTOUCHED | given | {"anonymised": ["/a"]}), FORMS["privacy"], HOST)
    assert request.settings == Settings(features=["f0", "ecapa=/weights"], utility=[], utility_subset=20)
    assert request_from(draft_from(1, request), FORMS["privacy"], HOST) == request
    with pytest.raises(BadField, match="whole number") as refusal:
        settings_of(UNTOUCHED | {"utility_subset": ["half"]}, FIELDS)
    assert refusal.value.field == "utility_subset"


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("anon_a0.8/", "anon_a0.8"),
        ("take.two/", "take.two"),
        ("anon_a0.8.tar.gz", "anon_a0.8"),
        ("a.zip", "a"),
    ],
)
def test_a_job_is_named_after_its_input(tmp_path, given, name):
    (tmp_path / given).mkdir() if given.endswith("/") else (tmp_path / given).touch()
    draft = Draft(values={"anonymised": [f'"{tmp_path / given}"']})
    assert request_from(draft, FORMS["privacy"], HOST).name == name


def test_only_verifiers_are_offered_as_such():
    [verifiers] = [field for field in layout_of(FORMS["purification"]).fields if field.key == "features"]
    assert list(verifiers.choices) == ["ecapa", "xvector", "dvector", "wavlm"]


@pytest.mark.parametrize(
    ("message", "visitor", "wanted"),
    [
        ("add --original.", HOST, "add “Embeddings of the original speech” (under More options)."),
        ("with --speakers, or", HOST, "with “Speaker pattern” (under More options), or"),
        ("with --speakers", Visitor("ann"), "with “Speaker pattern” (which only the host can give)"),
        ("(tar --dereference) a--seed --seed.wav", HOST, "(tar --dereference) a--seed --seed.wav"),
    ],
)
def test_flags_become_labels(message, visitor, wanted):
    assert in_form_words(message, visitor, "embeddings") == wanted


def test_no_flag_that_an_evaluation_can_name_reaches_a_page():
    core = Path(__file__).parents[2] / "vbe"
    files = [file for part in ("corpus", "tracks", "utility") for file in (core / part).rglob("*.py")]
    text = " ".join(file.read_text(encoding="utf-8") for file in (*files, core / "settings.py"))
    flags = set(re.findall(r"(?<!tar )(?<![\w-])--[a-z][a-z-]+", text))
    assert "--speakers" in flags
    assert [flag for flag in flags if "--" in in_form_words(flag, HOST)] == []
