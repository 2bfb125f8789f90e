// Each upload's unedited latent file, by its key. The browser stores it, so that it outlives a reload and the server.
// A tab holds a lock on each of its own, and one that no tab holds is deleted.

const STORE = "start files";
const held = new Map();

function inStore(use) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("styleflow");
    opening.onerror = () => reject(opening.error);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, "readwrite");
      const asked = use(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(asked.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

function hold(key) {
  return new Promise((granted) => {
    const entry = {};
    held.set(key, entry);
    entry.released = navigator.locks.request(key, { mode: "shared" }, () => {
      granted(entry);
      return new Promise((release) => (entry.release = release));
    });
  });
}

export const startFiles = {
  get: (key) => held.get(key)?.file,

  /** What this tab stored before it was reloaded, if that is still there. */
  async reclaim(key) {
    const entry = await hold(key);
    return (entry.file = await inStore((store) => store.get(key)));
  },

  async keep(key, file) {
    (held.get(key) ?? (await hold(key))).file = file;
    // If the browser has no room, the copy in memory serves until a reload, and that is warned of.
    await inStore((store) => store.put(file, key)).catch(() => {});
  },

  async keepOnly(keys) {
    for (const [key, { release, released }] of held) {
      if (keys.includes(key)) continue;
      held.delete(key);
      release();
      await released;
    }
    for (const key of await inStore((store) => store.getAllKeys())) {
      await navigator.locks.request(key, { ifAvailable: true }, (free) => free && inStore((store) => store.delete(key)));
    }
  },
};
