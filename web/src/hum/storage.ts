// What the browser keeps between visits: the index's bytes, and the songs' files, to play them.

const [DATABASE, VERSION] = ["descant.songs", 1];
const [INDEX, FILES] = ["index", "files"];

function outcome<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error("the browser's storage failed"));
  });
}

/** One transaction, which ends as soon as `use` waits for anything but its store. */
async function transact<T>(
  name: string,
  mode: IDBTransactionMode,
  use: (store: IDBObjectStore) => Promise<T>,
): Promise<T> {
  const opening = indexedDB.open(DATABASE, VERSION);
  opening.onupgradeneeded = () => [INDEX, FILES].map((store) => opening.result.createObjectStore(store));
  const database = await outcome(opening);
  const transaction = database.transaction(name, mode);
  database.close();
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error ?? new Error("the browser's storage failed"));
  });
  return (await Promise.all([use(transaction.objectStore(name)), committed]))[0];
}

function storedIndex(store: IDBObjectStore): Promise<Uint8Array | undefined> {
  return outcome(store.get(INDEX) as IDBRequest<Uint8Array | undefined>);
}

export function readIndex(): Promise<Uint8Array | undefined> {
  return transact(INDEX, "readonly", storedIndex);
}

/** No other tab comes between the reading and the writing. If `change` fails, nothing is written. */
export async function changeIndex(change: (stored: Uint8Array | undefined) => Promise<Uint8Array>): Promise<void> {
  await transact(INDEX, "readwrite", async (store) => store.put(await change(await storedIndex(store)), INDEX));
}

export function readFile(song: string): Promise<Blob | undefined> {
  return transact(FILES, "readonly", (store) => outcome(store.get(song) as IDBRequest<Blob | undefined>));
}

/** Stores a song's file, or without one deletes it. */
export async function writeFile(song: string, file: Blob | undefined): Promise<void> {
  await transact<unknown>(FILES, "readwrite", (store) =>
    file ? outcome(store.put(file, song)) : outcome(store.delete(song)),
  );
}

export async function deleteAll(): Promise<void> {
  await outcome(indexedDB.deleteDatabase(DATABASE));
}
