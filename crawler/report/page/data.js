// What the file holds: a few facts, and tables that are unpacked when they are first needed.
import { byId } from "./dom.js";

export const facts = JSON.parse(byId("facts").textContent);
export const views = new Map(facts.views.map((view) => [view.name, view]));

// A function that works out its result on the first call.
export function once(make) {
  let result;
  return () => (result ??= make());
}

// A map from each key to the things that have it, in their order.
export function grouped(things, keyOf) {
  const groups = new Map();
  for (const thing of things) {
    const key = keyOf(thing);
    if (groups.has(key)) groups.get(key).push(thing);
    else groups.set(key, [thing]);
  }
  return groups;
}

// Its rows as objects. `blank` makes the object that a row's fields are put in.
export async function table(name, blank = () => ({})) {
  const bytes = fromBase64(byId(`table-${name}`).textContent);
  const unzipped = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  const rows = await new Response(unzipped).json();
  const fields = rows.shift();
  // Copies of one object share a layout, which makes a large table several times quicker to build and to read.
  const model = { ...blank(), ...Object.fromEntries(fields.map((field) => [field, null])) };
  return rows.map((values) => {
    const row = { ...model };
    for (let place = 0; place < fields.length; place++) row[fields[place]] = values[place];
    return row;
  });
}

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let place = 0; place < binary.length; place++) bytes[place] = binary.charCodeAt(place);
  return bytes;
}

// Less the site's origin, and with letters as people write them. Escapes of ASCII stay, since they may matter.
export function short(url) {
  const isOwn = url.startsWith(facts.origin) && url[facts.origin.length] === "/";
  const path = isOwn ? url.slice(facts.origin.length) : url;
  if (!path.includes("%")) return path;
  try {
    return path.replace(/(%[89A-F][0-9A-F])+/gi, (escapes) => decodeURIComponent(escapes));
  } catch {
    return path; // it is not UTF-8
  }
}
