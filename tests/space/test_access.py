"""What one visitor can reach of another's, and of the server, by direct HTTP calls."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from space import uploads
from space.server import is_exposed
from vbe.limits import PUBLIC
from vbe.report.exports import FORMATS


@pytest.fixture(scope="module")
def clients(public):
    return {user: public.client(user) for user in (None, *public.keys)}


@pytest.fixture
def alices(public, clients, vectors):
    """A private run."""
    files = {"embeddings": handle_file(vectors)}
    job = clients["alice"].predict("embeddings", "a secret system", files, api_name="/submit")
    return job, public.finished(clients["alice"], job)[0]


def submit_directly(http, files):
    body = {"data": ["embeddings", "direct", files, None, None, False]}
    return http.post("/gradio_api/run/submit", json=body)


def test_a_private_run_is_refused_to_everyone_else(public, clients, alices):
    job, run = alices
    for user in ("bob", None):
        http = public.http(user)
        for endpoint, number in (("/run", run), ("/job", job), ("/cancel", job)):
            with pytest.raises(AppError, match="There is no"):
                clients[user].predict(number, api_name=endpoint)
        assert clients[user].predict("secret", api_name="/history")["total"] == 0
        assert {http.get(f"/download/run/{run}/{kind}").status_code for kind in FORMATS} == {404}
        assert http.get(f"/download/table/csv?ids={run}").status_code == 404
        for page, query in (
            ("run", f"id={run}"),
            ("compare", f"ids={run}"),
            ("history", ""),
            ("jobs", ""),
            ("table", f"ids={run}"),
        ):
            assert "a secret system" in public.event(public.http("alice"), page, query)
            assert "a secret system" not in public.event(http, page, query)
        assert "There is no run" in public.event(http, "run", f"id={run}", {"do": "delete"})
    assert {public.http("alice").get(f"/download/run/{run}/{kind}").status_code for kind in FORMATS} == {200}


def test_a_published_run_is_read_by_all_changed_by_its_owner_and_hidden_by_a_host(public, clients, alices):
    query, run = f"id={alices[1]}", alices[1]
    alice, bob = public.http("alice"), public.http("bob")
    public.event(alice, "run", query, {"do": "publish"})
    assert bob.get(f"/download/run/{run}/csv").status_code == 200
    assert "voiceprints" in bob.get(f"/download/run/{run}/bundle").text
    for action in ("delete", "unpublish", "rename"):
        assert "not yours" in public.event(bob, "run", query, {"do": action, "name": "stolen"})
    assert clients[None].predict(run, api_name="/run")["name"] == "a secret system"

    public.event(public.http("moderator"), "run", query, {"do": "hide"})
    assert "Only the host" in public.event(alice, "run", query, {"do": "unhide"})
    assert bob.get(f"/download/run/{run}/csv").status_code == 404


def test_a_file_must_be_the_senders_own_upload(public, vectors):
    alice, bob = public.http("alice"), public.http("bob")
    assert public.http().post("/gradio_api/upload", files={"files": b"x"}).status_code == 401
    [name] = alice.post("/gradio_api/upload", files={"files": ("v.npz", vectors.read_bytes())}).json()
    [stored] = (public.home / "inboxes").rglob("v.npz")

    def naming(path):
        return {"embeddings": {"path": path, "meta": {"_type": "gradio.FileData"}}}

    for path in (str(stored), str(vectors), f"{public.url}download/pack/small", f"../{name}", None):
        assert submit_directly(bob, naming(path)).status_code == 403
    assert "no longer on the server" in submit_directly(bob, naming(name)).text
    assert alice.get(f"/gradio_api/file={stored}").status_code == 404
    assert stored.exists()
    assert submit_directly(alice, naming(name)).status_code == 200
    assert not stored.exists()


def test_visitors_name_no_folder_or_model(public, clients, vectors):
    files = {"embeddings": handle_file(vectors)}
    with pytest.raises(AppError, match="Only the host"):
        clients["bob"].predict("embeddings", "x", files, None, {"whisper": "tiny"}, api_name="/submit")
    with pytest.raises(AppError, match="Only the host"):  # as in Python, one string may hold several names
        clients["bob"].predict("embeddings", "x", files, None, {"features": "f0,./own"}, api_name="/submit")
    with pytest.raises(AppError, match="Sign in"):
        clients[None].predict("embeddings", "x", api_name="/submit")
    assert "Only the host" in public.event(public.http("bob"), "", form={})  # the sample's button

    for verb in ("check", "start"):
        for values in ({"embeddings": [str(vectors)]}, {"speakers": ["(a+)+$"]}):
            answer = public.http("bob").post(f"/forms/embeddings/{verb}", json={"values": values})
            assert "Only the host" in answer.text
        assert "Sign in" in public.http().post(f"/forms/embeddings/{verb}", json={}).text
        assert "Only the host" in public.http("bob").post(f"/forms/librispeech/{verb}", json={}).text


def test_a_jobs_form_and_uploads_are_its_owners_alone(public, alices):
    job = alices[0]
    kept = {"uploads": {"embeddings": [{"place": f"job/{job}/embeddings", "name": "vectors.npz", "size": 1}]}}
    assert "a secret system" in public.http("alice").get(f"/forms/submit?job={job}").text
    for user in ("bob", "moderator", None):
        http = public.http(user)
        assert "a secret system" not in http.get(f"/forms/submit?job={job}").text
        assert "no longer on the server" in http.post("/forms/embeddings/start", json=kept).text
    assert "There is no job" in public.event(public.http("bob"), "jobs", form={"discard": str(job)})


@pytest.mark.parametrize(
    ("arguments", "endpoint", "says"),
    [
        (["nowhere"], "/board", "no benchmark called"),
        (["small", "", "rank", 0], "/board", "greater than or equal to 1"),
        (["seven"], "/run", "valid integer"),
        (["embeddings", "x", {"embeddings": "a/path"}], "/submit", "embeddings"),
        (["embeddings", "x", None, None, {"sed": 1}], "/submit", "sed"),
    ],
)
def test_bad_arguments_get_one_sentence(clients, arguments, endpoint, says):
    with pytest.raises(AppError, match=says):
        clients["bob"].predict(*arguments, api_name=endpoint)


@pytest.mark.parametrize("query", ["p=0", "p=99999999999999999999", "p=²", "id=-1&ids=,x", "sort=x"])
def test_bad_links_still_give_a_page(public, query):
    for page in ("", "history", "run", "compare", "table"):
        assert "Voice privacy bench" in public.event(public.http(), page, query)


def test_an_oversized_upload_is_refused_before_it_is_sent(public):
    connection = HTTPConnection(urlsplit(public.url).netloc, timeout=60)
    headers = {"x-vbe-key": public.keys["bob"], "content-length": str(PUBLIC.upload_bytes + 1)}
    connection.request("POST", "/gradio_api/upload", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_uploads_that_were_never_submitted_are_swept(cold_home):
    old, new = (cold_home / "inboxes" / "someone" / batch / "hash" for batch in ("old", "new"))
    for folder in (old, new):
        folder.mkdir(parents=True)
        (folder / "speech.zip").write_bytes(b"speech")
    for folder in (old, old.parent):
        os.utime(folder, (0, time.time() - uploads.KEPT_SECONDS - 1))
    uploads.sweep()
    assert (old.exists(), new.exists()) == (False, True)


@pytest.mark.parametrize("path", ["monitoring", "gradio_api/runs", "gradio_api/deep_link", "openapi.json"])
def test_gradios_other_routes_are_closed(public, path):
    assert public.http("moderator").get(path).status_code == 404


def test_a_signed_in_browser_cannot_be_used_by_another_site(public, alices):
    http, private = public.http(cookies={"vbe-key": public.keys["alice"]}), f"/download/run/{alices[1]}/csv"
    assert http.get(private).status_code == 200
    for headers in ({"origin": "http://other.example"}, {"sec-fetch-site": "same-site"}):
        assert http.get(private, headers=headers).status_code == 404
        assert (
            http.post("/gradio_api/run/history", json={"data": ["", "", 1]}, headers=headers).status_code
            == 403
        )


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example:7860"},
        {"host": "127.0.0.1.rebound.example"},
        {"x-forwarded-for": "127.0.0.1"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "https://proxy.example", "sec-fetch-site": "same-origin"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_the_desktop_app_answers_only_its_own_computer(desktop, headers):
    body = {"data": ["", "", 1]}
    assert desktop.http().post("/gradio_api/run/history", json=body).status_code == 200
    assert desktop.http().post("/gradio_api/run/history", json=body, headers=headers).status_code == 403


def test_any_sign_of_other_visitors_makes_the_app_public(monkeypatch):
    assert not any(map(is_exposed, ("127.0.0.1", "localhost", "::1")))
    assert all(map(is_exposed, ("0.0.0.0", "::", "bench.example")))
    for name, value in (("SPACE_ID", "a/b"), ("GRADIO_SHARE", "True"), ("GRADIO_ROOT_PATH", "/bench")):
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            assert is_exposed("127.0.0.1")


def test_twenty_readers_at_once(public):
    def read(_):
        with public.http() as http:
            return public.event(http, "")

    with ThreadPoolExecutor(20) as pool:
        assert all("How to enter" in html for html in pool.map(read, range(20)))
