// Takes wait here, in IndexedDB, until the server confirms their hash.
// A take is { format, slot, url, sha256, bytes, report, fault, accepted, madeMs }. Its bytes are an
// ArrayBuffer, because Safari has lost Blobs.
const REQUEST_MS = 90_000;
const LONGEST_PAUSE_MS = 15_000;
const UNCLAIMED_MS = 30 * 24 * 3600 * 1000;

/** Resolves once the change is on disk, or to undefined where the browser gives no storage. */
function transact(mode, act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("pataka", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("takes", { keyPath: "slot" });
    opening.onerror = reject;
    opening.onsuccess = () => resolve(opening.result);
  }).then((database) => new Promise((resolve, reject) => {
    const transaction = database.transaction("takes", mode, { durability: "strict" });
    const request = act(transaction.objectStore("takes"));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = reject;
    database.close();
  })).catch(() => undefined);
}

export const keep = (take) => transact("readwrite", (takes) => takes.put(take));
export const kept = (slot) => transact("readonly", (takes) => takes.get(slot));
export const forget = (slot) => transact("readwrite", (takes) => takes.delete(slot));

export async function sha256(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The server's answer. Throws if there is none, or if it comes from a proxy or a sign-in page. */
export async function ask(url, method = "GET", body = undefined) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), REQUEST_MS);
  try {
    const reply = await fetch(url, { method, body, signal: limit.signal });
    if (reply.status === 404) return { missing: true, ...(await reply.json().catch(() => ({}))) };
    return await reply.json();
  } finally {
    clearTimeout(timer);
  }
}

/** Repeats an attempt until it gives something, sooner when the connection returns. */
export async function persist(attempt, onWait = () => {}) {
  for (let pauseMs = 500; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const result = await attempt().catch(() => undefined);
    if (result) return result;
    onWait();
    await new Promise((resolve) => {
      setTimeout(resolve, pauseMs);
      addEventListener("online", resolve, { once: true });
    });
  }
}

/** Resolves to the server's last word: { stored }, { problem } or { missing }. */
export async function send(take, onProgress = () => {}, onWait = undefined) {
  const isIntact = (await sha256(take.bytes)) === take.sha256;
  const reply = isIntact ? await persist(() => attempt(take, onProgress), onWait) : { problem: "damaged" };
  // A slot that another device filled first is settled too. A bare 404 may pass, so it loses nothing.
  const settled = !reply.missing || reply.withdrawn || isUnclaimed(take);
  if (settled && (await kept(take.slot))?.sha256 === take.sha256) await forget(take.slot);
  return reply;
}

async function attempt({ url, bytes, report }, onProgress) {
  const isFinal = (reply) => reply.stored || reply.problem || reply.missing;
  let reply = await ask(url);
  while (!isFinal(reply) && reply.received < bytes.byteLength) {
    const { received, chunk_bytes } = reply;
    onProgress(received / bytes.byteLength);
    reply = await ask(`${url}&offset=${received}`, "PUT", bytes.slice(received, received + chunk_bytes));
  }
  if (!isFinal(reply)) {
    onProgress(1);
    reply = await ask(url, "POST", JSON.stringify(report));
  }
  return isFinal(reply) ? reply : undefined;
}

const isUnclaimed = (take) => Date.now() - take.madeMs > UNCLAIMED_MS;

/** Sends what earlier steps and visits left behind, but for one slot that the page sends itself. */
export async function sendWaiting(except) {
  for (const slot of (await transact("readonly", (takes) => takes.getAllKeys())) ?? []) {
    const take = slot !== except && (await kept(slot));
    if (take?.accepted) await send(take);
    else if (take && isUnclaimed(take)) await forget(slot);
  }
}
