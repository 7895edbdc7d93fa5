// For every page: sends what earlier pages left on this device, and says when something is unsent.
import * as takes from "./capture/outbox.js";
import * as drafts from "./drafts.js";

const GRACE_MS = 3600 * 1000; // to finish a step after its visit has closed
const byId = (id) => document.getElementById(id);
const { link, forget, refresh, closesInS } = document.body.dataset;
const ownForm = byId("questions")?.getAttribute("action"); // the page's own script sends these two
const ownSlot = byId("capture")?.dataset.slot;
const isTheirs = (url) => Boolean(link) && url.startsWith(link);
let isBusy = false;

/** The page was made before that arrived, so it may ask for what is now stored, or lack the code. */
function showProgress() {
  if (refresh !== undefined && !isBusy) location.replace(link);
}

drafts.events.addEventListener("change", ({ detail: { url, reply } }) => {
  const late = drafts.waiting().filter((each) => isTheirs(each) && drafts.isLate(each));
  const isSaved = late.every(drafts.isSaved);
  byId("unsent-answers").hidden = !late.length || !isSaved;
  byId("unsaved-answers").hidden = isSaved;
  if (late.some((each) => drafts.load(each).submit)) byId("unsent-answers").parentNode.scrollIntoView({ block: "nearest" });
  if (reply?.answered_at && url !== ownForm) showProgress();
});
addEventListener("beforeunload", (event) => drafts.waiting().every(drafts.isSaved) || event.preventDefault());
for (const event of ["pointerdown", "keydown"]) {
  addEventListener(event, () => (isBusy = Boolean(byId("questions") ?? byId("capture"))));
}

// A tab can stay open for weeks. What is said in it then must not count for a visit long closed.
const staleAtMs = Date.now() + 1000 * Number(closesInS) + GRACE_MS;

function leaveIfStale(event) {
  if (!(Date.now() > staleAtMs) || document.hidden || event.target.closest?.("a, footer")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  location.replace(link);
}

for (const event of ["visibilitychange", "click", "keydown"]) addEventListener(event, leaveIfStale, { capture: true });

// Older versions of Safari and Firefox do not unfold what a link points into.
byId("get-help").addEventListener("click", () => (byId("help").closest("details").open = true));

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = button.dataset.copied;
  });
}

async function sendTake(slot) {
  const reply = await takes.resume(slot, () => (byId("unsent-take").hidden = !isTheirs(slot)));
  byId("unsent-take").hidden = !(isTheirs(slot) && reply?.missing && !reply.withdrawn);
  return Boolean(reply?.stored);
}

async function sendWaiting() {
  for (const url of drafts.waiting()) {
    if (forget && url.startsWith(forget)) drafts.discard(url);
    else if (url !== ownForm) drafts.send(url);
  }
  const slots = await takes.slots();
  await Promise.all(slots.filter((slot) => forget && slot.startsWith(forget)).map(takes.discard));
  let hasStored = false;
  for (const slot of slots) if (slot !== ownSlot && (await sendTake(slot))) hasStored = true;
  if (hasStored) showProgress();
}

sendWaiting();
