// What the browser keeps, so that a reload, a change of language or a dropped network loses nothing.

function shelf(storage) {
  const unstored = new Map(); // For a browser whose storage is full or switched off.
  return {
    get(key, otherwise = null) {
      try {
        return (unstored.has(key) ? unstored.get(key) : JSON.parse(storage().getItem(`nko:${key}`))) ?? otherwise;
      } catch {
        return otherwise;
      }
    },
    /** Null removes the value. */
    set(key, value) {
      try {
        if (value === null) storage().removeItem(`nko:${key}`);
        else storage().setItem(`nko:${key}`, JSON.stringify(value));
        unstored.delete(key);
      } catch {
        unstored.set(key, value);
      }
    },
    /** Sets one entry of the object under a key. */
    put(key, name, value) {
      const { [name]: _, ...others } = this.get(key, {});
      this.set(key, value === null ? others : { ...others, [name]: value });
    },
  };
}

/** Outlasts the browser tab: typed text, unsent decisions, the reviewer's name. */
export const lasting = shelf(() => localStorage);
/** This browser tab's alone: where it is, and the token of its recording. */
export const ownTab = shelf(() => sessionStorage);

/** Keeps a field's value as it is typed, and puts it back now. */
export function remember(field, key, where = lasting) {
  const property = field.type === "checkbox" ? "checked" : "value";
  field[property] = where.get(key, field[property]);
  for (const type of ["input", "change"]) field.addEventListener(type, () => where.set(key, field[property]));
}

const finished = (request) =>
  new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }));
let database;

async function withPieces(work) {
  try {
    database ??= finished(
      Object.assign(indexedDB.open("nko"), { onupgradeneeded: ({ target }) => target.result.createObjectStore("pieces") }),
    );
    return await finished(work((await database).transaction("pieces", "readwrite").objectStore("pieces")));
  } catch {
    return null; // The page still holds the sound.
  }
}

const piecesOf = (name) => IDBKeyRange.bound([name, 0], [name, Infinity]);
let writing = Promise.resolve();
const inTurn = (work) => (writing = writing.then(work).catch(() => null));

/** Sound that the server does not have yet, a piece at a time as it is recorded. */
export const unsentSound = {
  add(name, number, blob) {
    lasting.put("unsent", name, { type: blob.type });
    // Safari's private mode stores bytes, but no Blob.
    return inTurn(async () => {
      const bytes = await blob.arrayBuffer();
      await withPieces((pieces) => pieces.put(bytes, [name, number]));
    });
  },
  /** Marks it as whole, and so to be sent without asking. */
  finish(file) {
    lasting.put("unsent", file.name, { type: file.type, whole: true });
  },
  async oldest() {
    for (const [name, { type, whole }] of Object.entries(lasting.get("unsent", {}))) {
      const stored = await inTurn(() => withPieces((pieces) => pieces.getAll(piecesOf(name))));
      if (stored?.length) return { file: new File(stored, name, { type }), whole };
    }
    return null;
  },
  forget(name) {
    lasting.put("unsent", name, null);
    return inTurn(() => withPieces((pieces) => pieces.delete(piecesOf(name))));
  },
};
