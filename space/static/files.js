// A field that takes files. It uploads them at once, and goes on trying through a lost connection.

const UPLOAD = "gradio_api/upload";
const MOST_CUTS = 5;
const megabytes = (size) => (size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(size < 1e8 ? 1 : 0)} MB`);

// `changed` hears of every change to the uploads that have arrived, and `refused` of a failure.
function filesField(field, changed, refused) {
  const [zone, picker, list] = [".drop", "[type=file]", ".file-preview"].map((one) => field.querySelector(one));
  let items = []; // { name, size }, with `place` once it has arrived and `request` while it is being sent
  let sending = Promise.resolve();

  function show() {
    const rows = items.map((item) => {
      const remove = make("button", { type: "button", ariaLabel: `Remove ${item.name}`, onclick: () => drop([item]) }, "×");
      item.note = make("small", {}, item.place ? megabytes(item.size) : "waiting");
      return make("li", { className: item.place ? "arrived" : "" }, make("span", {}, item.name), item.note, remove);
    });
    const all = make("li", {}, make("button", { type: "button", onclick: () => drop(items) }, "Remove all"));
    list.replaceChildren(...rows, ...(items.length > 2 ? [all] : []));
  }

  function drop(unwanted) {
    items = items.filter((item) => !unwanted.includes(item));
    for (const item of unwanted) item.request?.abort();
    show();
    changed();
  }

  function post(item, file) {
    const request = (item.request = new XMLHttpRequest());
    const body = new FormData();
    body.append("files", file);
    request.upload.onprogress = ({ loaded, total }) => (item.note.textContent = `${Math.floor((100 * loaded) / total)}% of ${megabytes(total)}`);
    request.open("POST", UPLOAD);
    request.send(body);
    return new Promise((done) => (request.onloadend = () => done(request)));
  }

  async function send(item, file) {
    try {
      for (let cuts = 0; items.includes(item); cuts++) {
        // A refusal that comes in mid-upload looks like a lost connection, so ask first.
        await ask(`${UPLOAD}?size=${file.size}`, null, () => (item.note.textContent = "waiting for the connection"));
        const answer = await post(item, file);
        if (answer.status === 200) return void ([item.place] = JSON.parse(answer.responseText));
        if (!unreachable(answer.status, answer.getResponseHeader("content-type"))) throw new Error(reason(answer.responseText));
        if (cuts === MOST_CUTS) throw new Error("It keeps being cut off: check that the file is still there, and give it again.");
        await pause();
      }
    } catch (error) {
      items = items.filter((other) => other !== item);
      return `${item.name} was not uploaded. ${error.message}`;
    }
  }

  function add(finding) {
    const found = finding.then((members) => {
      const files = packed(members.filter(([path]) => visible(path)), field.hasAttribute("data-each-folder"));
      if (!files.length) throw new Error("That holds no file.");
      drop(items.filter((item) => files.some(({ name }) => name === item.name)));
      const added = files.map((file) => [{ name: file.name, size: file.size }, file]);
      items.push(...added.map(([item]) => item));
      show();
      return added;
    });
    sending = Promise.allSettled([found, sending]).then(async ([{ value = [], reason }]) => {
      let failure = reason?.message;
      for (const [item, file] of value) {
        failure = (await send(item, file)) ?? failure;
        show();
      }
      failure ? refused(failure) : changed();
    });
  }

  for (const button of field.querySelectorAll("[data-choose]")) {
    button.onclick = () => {
      picker.webkitdirectory = button.dataset.choose === "folder";
      picker.click();
    };
  }
  picker.onchange = (event) => {
    event.stopPropagation();
    add(Promise.resolve([...picker.files].map((file) => [file.webkitRelativePath || file.name, file])));
    picker.value = "";
  };
  field.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  field.ondragleave = () => zone.classList.remove("over");
  field.ondrop = (event) => {
    zone.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.length) return;
    event.preventDefault();
    add(Promise.all(entries.map(filesUnder)).then((groups) => groups.flat()));
  };

  return {
    get arrived() {
      return items.filter((item) => item.place).map(({ place, name, size }) => ({ place, name, size }));
    },
    set arrived(uploads) {
      items = structuredClone(uploads);
      show();
    },
    get busy() {
      return items.some((item) => !item.place);
    },
    async settled() {
      for (let awaited; awaited !== sending; ) await (awaited = sending);
    },
  };
}
