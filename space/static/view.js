// Runs once in each view's gr.HTML, which provides `element` and `trigger`. See views.py.

const query = () => new URLSearchParams(location.search);
const chosen = () => (query().get("ids") ?? "").split(",").filter(Boolean);
let posted = 0; // when a form was last sent
let shown; // the message that was last brought into view
const justPosted = () => Date.now() - posted < 3000;

// Gradio answers a lost connection with a reload, and a proxy's error page with a notice for every try.
// So the server is asked first, for as long as it takes.
const lost = make("p", { className: "lost", role: "status" }, "The connection is lost. This page goes on when it is back.");
let reaching;
function reached() {
  reaching ??= ask("gradio_api/app_id", null, () => element.after(lost))
    .then((answer) => JSON.parse(answer).app_id !== gradio_config.app_id, () => false)
    .finally(() => {
      reaching = null;
      lost.remove();
    });
  return reaching;
}
// A server that has restarted may be a newer one.
const redraw = () => reached().then((restarted) => (restarted && !justPosted() ? location.reload() : trigger("input", {})));

function setQuery(changes) {
  const next = query();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  history.replaceState(null, "", `${location.pathname}?${next}`);
  redraw();
}

// A link that only changes the query redraws the view in place.
element.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.pathname !== location.pathname || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  redraw();
});
addEventListener("popstate", () => redraw());
// Back may bring the page out of the browser's cache, as it was then.
addEventListener("pageshow", ({ persisted }) => persisted && redraw());

element.addEventListener("input", ({ target }) => {
  if (target.matches(".filters [name]")) setQuery({ [target.name]: target.value, p: "" });
  if (target.matches(".pick")) {
    const others = chosen().filter((id) => id !== target.value);
    setQuery({ ids: [...others, ...(target.checked ? [target.value] : [])].join() });
  }
});

element.addEventListener("submit", (event) => {
  if (event.target.hasAttribute("action")) return;
  event.preventDefault();
  const form = Object.fromEntries(new FormData(event.target, event.submitter));
  posted = Infinity;
  reached().then(() => {
    posted = Date.now();
    trigger("submit", { form });
  });
});

// Fields are filled from the address, not by the server, whose answer may lag behind the typing.
new MutationObserver(() => {
  for (const field of element.querySelectorAll(".filters [name]")) field.value = query().get(field.name) ?? "";
  for (const box of element.querySelectorAll(".pick")) box.checked = chosen().includes(box.value);
  const next = element.querySelector("a.go");
  if (next) location.assign(next.href);
  const outcome = element.querySelector(".outcome > *");
  if (posted && outcome && outcome !== shown) outcome.scrollIntoView({ block: "center" });
  shown = outcome;
  const heading = element.querySelector("h1");
  if (heading) document.title = `${heading.textContent} · Voice privacy bench`;
}).observe(element, { childList: true, subtree: true, attributes: true, characterData: true });

setInterval(() => !document.hidden && !reaching && element.querySelector(".live") && redraw(), 1000);
setTimeout(() => trigger("input", {}));
