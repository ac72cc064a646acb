// A browser uploads no folder, so one goes up as a tar. Its parts are the files themselves, read as they are sent.

const visible = (path) => !path.split("/").some((part) => part.startsWith("."));

// Each as [path, file].
async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    found.push(...(await Promise.all(some.filter(({ name }) => visible(name)).map(filesUnder))));
  }
  return found.flat();
}

function tar(name, members) {
  const parts = members.flatMap(([path, file]) => {
    // GNU tar's way to give a name of any length: as a member of its own, before the file.
    const long = new Blob([path, "\0"]);
    return [...tarMember("././@LongLink", "L", long), ...tarMember("file", "0", file)];
  });
  return new File([...parts, new Uint8Array(1024)], `${name}.tar`);
}

function tarMember(name, type, content) {
  const header = new Uint8Array(512);
  const put = (at, text) => header.set(new TextEncoder().encode(text), at);
  put(0, name);
  put(100, "0000644");
  put(148, " ".repeat(8));
  put(156, type);
  put(257, "ustar  ");
  header[124] = 0x80; // the size is binary, since octal ends at 8 GB
  new DataView(header.buffer).setBigUint64(128, BigInt(content.size));
  put(148, `${header.reduce((sum, byte) => sum + byte, 0).toString(8).padStart(6, "0")}\0`);
  return [header, content, new Uint8Array((512 - (content.size % 512)) % 512)];
}

const MOST_LOOSE = 50;

// What to upload for the chosen members. Where each folder is an input of its own, each gets a tar.
function packed(members, eachFolder) {
  const loose = members.filter(([path]) => !path.includes("/"));
  if (loose.length === members.length && (eachFolder || loose.length <= MOST_LOOSE)) return loose.map(([, file]) => file);
  const tops = [...new Set(members.map(([path]) => path.split("/")[0]))];
  if (!eachFolder) return [tar(tops.length === 1 ? tops[0] : `${members.length} files`, members)];
  const within = (top) => members.filter(([path]) => path.startsWith(`${top}/`));
  return tops.map((top) => loose.find(([path]) => path === top)?.[1] ?? tar(top, within(top)));
}
