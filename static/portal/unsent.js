// An answer about self-harm that could not be sent waits here, and any later page sends it.
const KEY = "pataka-unsent";
const RETRY_MS = 3000;
let timer;
let inMemory = null;

function stored(value) {
  try {
    if (value) localStorage.setItem(KEY, value);
    else if (value === null) localStorage.removeItem(KEY);
    return localStorage.getItem(KEY);
  } catch {
    return null; // storage is turned off, so only this page can try again
  }
}

export async function deliver(message = inMemory ?? stored()) {
  if (!message) return;
  clearTimeout(timer);
  stored((inMemory = message));
  const { url, body } = JSON.parse(message);
  const reply = await post(url, body);
  if (inMemory !== message) return;
  if (reply?.status < 500 && reply.status !== 429) stored((inMemory = null));
  else timer = setTimeout(deliver, RETRY_MS);
}

export const post = (url, body) =>
  fetch(url, { method: "POST", body: new URLSearchParams(body), keepalive: true }).catch(() => null);

addEventListener("online", () => deliver());
deliver();
