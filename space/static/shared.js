// What the views and the forms share: making an element, and asking the server.

function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const RETRY_MS = 1500;
const pause = () =>
  new Promise((done) => {
    setTimeout(done, RETRY_MS);
    addEventListener("online", done, { once: true });
  });
// No answer, or a proxy's answer in the app's place.
const unreachable = (status, type) => [0, 502, 503, 504].includes(status) && !type?.includes("json");

function reason(text) {
  try {
    return String(JSON.parse(text).detail);
  } catch {
    return text.includes("<") ? "The server refused this." : text;
  }
}

// The answer's text. While the server is out of reach, this calls `waiting` and tries again.
async function ask(address, body, waiting) {
  const options = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  for (;;) {
    const [answer, text] = await fetch(address, options ?? {})
      .then(async (whole) => [whole, await whole.text()])
      .catch(() => [Response.error(), ""]);
    if (answer.ok) return text;
    if (!unreachable(answer.status, answer.headers.get("content-type"))) throw new Error(reason(text));
    waiting();
    await pause();
  }
}
