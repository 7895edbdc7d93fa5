import { canRecord, record } from "./recorder.js";

const SILENT_PEAK = 1e-4; // -80 dBFS: a muted microphone, far below the quietest voice
const byId = (id) => document.getElementById(id);
const form = byId("take");
const player = form.querySelector("audio");
let finish = null;
let take = null;

function show(state) {
  form.dataset.state = state;
  for (const part of form.querySelectorAll("[data-when]")) {
    part.hidden = !part.dataset.when.split(" ").includes(state);
  }
  if (state !== "idle") form.querySelector("button:not([hidden])")?.focus({ preventScroll: true });
}

function onBlock(peak, seconds) {
  const whole = Math.floor(seconds);
  byId("level").value = Math.max(20 * Math.log10(peak), byId("level").value - 0.2, -60);
  byId("clock").textContent = `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
  if (seconds >= Number(form.dataset.longestS)) stop();
}

async function start() {
  player.pause();
  show("starting");
  try {
    finish = await record(form.dataset.worklet, onBlock);
    show("recording");
  } catch {
    show("denied");
  }
}

function stop() {
  take = finish();
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(take.wav);
  show(take.peak < SILENT_PEAK ? "silent" : "recorded");
}

async function send(event) {
  event.preventDefault();
  show("sending");
  const body = new FormData(form);
  body.set("audio", take.wav, "take.wav");
  for (const [name, value] of Object.entries(take.capture)) body.set(name, value ?? "");
  try {
    const reply = await (await fetch(form.action, { method: "POST", body })).json();
    byId("refusal").textContent = reply.problem ?? "";
    show(reply.sha256 ? "sent" : "refused");
    if (reply.sha256) location.reload();
  } catch {
    show("unsent");
  }
}

byId("start").addEventListener("click", start);
byId("again").addEventListener("click", start);
byId("stop").addEventListener("click", stop);
form.addEventListener("submit", send);
addEventListener("beforeunload", (event) => {
  if (["recording", "recorded", "sending", "unsent"].includes(form.dataset.state)) event.preventDefault();
});
show(canRecord ? "idle" : "unfit");
