// Runs once in the forms' gr.HTML, which provides `element`. See job_form.py.
// What a form holds is kept in the history entry, so that it survives a reload, a restart and Back.

const root = element.querySelector(".forms");
const remember = (changes) => history.replaceState({ ...history.state, ...changes }, "");
const SETTLE_MS = 300; // also keeps a message from moving the button under a click

function duration(seconds) {
  if (seconds < 60) return "under a minute";
  return seconds < 5400 ? `about ${Math.round(seconds / 60)} min` : `about ${Math.round(seconds / 3600)} hours`;
}

function jobForm(form) {
  const action = form.dataset.action;
  const inputs = [...form.querySelectorAll("[name]")];
  const [button, state, general] = [".start", ".state", ".general"].map((one) => form.querySelector(one));
  const fieldOf = (key) => [...form.querySelectorAll(".field")].find((field) => field.dataset.key === key);
  const files = {};
  let latest, timer, refusals = 0; // `latest` is the last check: what it was about, and its findings to come

  for (const field of form.querySelectorAll(".field.files")) {
    files[field.dataset.key] = filesField(field, changed, (message) => {
      refusals++;
      latest = null;
      save();
      report({ problems: { [field.dataset.key]: message } });
    });
  }
  const eachFiles = (read) => Object.fromEntries(Object.entries(files).map(([key, one]) => [key, read(one)]));

  function draft() {
    const given = new FormData(form);
    const values = Object.fromEntries(inputs.map(({ name }) => [name, given.getAll(name)]));
    return { values, uploads: eachFiles((one) => one.arrived) };
  }

  function fill({ values = {}, uploads = {} }) {
    for (const input of inputs.filter(({ name }) => name in values)) {
      if (["checkbox", "radio"].includes(input.type)) input.checked = values[input.name].includes(input.value);
      else input.value = values[input.name].join("");
    }
    for (const [key, arrived] of Object.entries(uploads)) if (files[key]) files[key].arrived = arrived;
  }

  const save = () => remember({ drafts: { ...history.state?.drafts, [action]: draft() } });

  function report({ found = {}, problems = {}, warnings = [], seconds, unchecked }) {
    for (const one of form.querySelectorAll(".found, .problem")) one.textContent = "";
    for (const [key, text] of Object.entries(found)) fieldOf(key).querySelector(".found").textContent = `Found ${text}.`;
    state.textContent = seconds ? `Ready. It should take ${duration(seconds)}, after any first download of its models.` : "";
    if (unchecked) state.textContent = `${unchecked}, so the job will check them.`;
    for (const [key, text] of Object.entries(problems)) {
      const field = fieldOf(key);
      (field?.querySelector(".problem") ?? general).textContent = text;
      field?.closest("details")?.toggleAttribute("open", true);
      if (field) state.textContent = `Correct “${field.querySelector(".label").firstChild.data.trim()}” to go on.`;
    }
    form.querySelector(".cautions").replaceChildren(...warnings.map((text) => make("li", { className: "note" }, text)));
    return !Object.keys(problems).length;
  }

  const post = (verb, waiting) =>
    ask(`forms/${action}/${verb}`, draft(), waiting).then(JSON.parse, (error) => ({ problems: { "": error.message } }));

  // Whether all is well. A check that passed stands until something else than the name changes.
  async function check() {
    clearTimeout(timer);
    const { values, uploads } = draft();
    const about = JSON.stringify([{ ...values, name: 0, public: 0 }, uploads]);
    if (latest?.about !== about) {
      state.textContent = "Checking…";
      const waiting = () => {
        if (latest?.about !== about) throw new Error();
        state.textContent = "Waiting for the connection…";
      };
      latest = { about, findings: post("check", waiting) };
    }
    const mine = latest;
    const findings = await mine.findings;
    if (mine !== latest) return Boolean(latest) && check();
    if (!report(findings)) mine.about = ""; // the files may be mended where they lie
    return Boolean(mine.about);
  }

  function changed() {
    save();
    clearTimeout(timer);
    if (!Object.values(files).some((one) => one.busy)) timer = setTimeout(check, SETTLE_MS);
  }

  async function start() {
    const before = refusals;
    state.textContent = "Uploading…";
    await Promise.all(Object.values(files).map((one) => one.settled()));
    if (refusals > before || !(await check())) return false;
    const answer = await post("start", () => {
      throw new Error("The connection was lost. See under Jobs whether this was queued, before you try again.");
    });
    if (!answer.job) return report({ ...(await latest?.findings), problems: answer.problems });
    fill(answer); // the job has the uploads now
    save();
    latest = null;
    location.assign("jobs");
    return true;
  }

  button.onclick = async () => {
    button.disabled = true;
    if (await start()) return;
    button.disabled = false;
    const problem = form.querySelector(".problem:not(:empty)");
    problem?.focus({ preventScroll: true });
    problem?.scrollIntoView({ block: "center" });
  };
  form.onchange = changed;
  form.oninput = save;
  form.onsubmit = (event) => event.preventDefault();
  addEventListener("beforeunload", (event) => Object.values(files).some((one) => one.busy) && event.preventDefault());
  fill(history.state?.drafts?.[action] ?? JSON.parse(form.dataset.draft));

  return function show(chosen) {
    form.hidden = chosen !== action;
    button.disabled = false;
    const typed = [...form.querySelectorAll(".files [name]")].some(({ value }) => value);
    if (!form.hidden && (typed || Object.values(files).some((one) => one.arrived.length))) changed();
  };
}

ask(`forms/${root.dataset.page}${location.search}`, null, () => {}).then(
  (html) => {
    root.innerHTML = html;
    const forms = [...root.querySelectorAll("form")].map(jobForm);
    const tabs = [...root.querySelectorAll("[role=tab]")];
    const actions = (tab) => tab.dataset.actions.split(" ");
    function choose(action) {
      remember({ action });
      for (const tab of tabs) tab.ariaSelected = actions(tab).includes(action);
      for (const kinds of root.querySelectorAll(".kinds")) kinds.hidden = !kinds.querySelector("[aria-selected=true]");
      for (const show of forms) show(action);
    }
    for (const tab of tabs) tab.onclick = () => tab.ariaSelected === "true" || choose(actions(tab)[0]);
    if (!tabs.length) return;
    const wanted = history.state?.action ?? tabs[0].parentElement.dataset.first;
    choose(tabs.flatMap(actions).includes(wanted) ? wanted : actions(tabs[0])[0]);
    addEventListener("pageshow", ({ persisted }) => persisted && choose(history.state.action));
  },
  (error) => root.replaceChildren(make("p", { className: "warning", role: "alert" }, error.message)),
);
// A file that misses its field would take the page's place.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
