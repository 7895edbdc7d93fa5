import { worstFault } from "./faults.js";
import { forget, keep, kept, send, sha256 } from "./outbox.js";
import { wav } from "./recorder.js";
import { byId, listen, screen, show, showStart } from "./screen.js";
import { present } from "./stroop.js";

const { slot, prompt } = screen.dataset;
const longestS = Number(screen.dataset.longestS);
const player = screen.querySelector("audio");
let recorder, take;
let isSafe = true; // whether leaving the page now would lose nothing

async function start() {
  player.pause();
  recorder = await listen(longestS);
  if (!recorder) return;
  isSafe = false;
  const stimuli = byId("stimulus") ? present(byId("stimulus"), recorder, longestS) : [];
  const recorded = await recorder.ended;
  show("checking");
  const fault = worstFault(recorded, {
    shortestS: Number(screen.dataset.shortestS),
    roomDbfs: parseFloat(screen.dataset.roomDbfs),
  });
  if (fault === "device" || !recorded.samples.some(Boolean)) {
    await forget(slot);
    isSafe = true;
    return show("void", fault);
  }
  const bytes = await wav(recorded.samples, recorded.report.sample_rate_hz);
  const hash = await sha256(bytes);
  const report = { ...recorded.report, prompt, stimuli };
  take = { format: 1, slot, url: `${slot}?sha256=${hash}`, sha256: hash, bytes, report, fault, madeMs: Date.now() };
  isSafe = Boolean(await keep(take));
  review();
}

function review() {
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(new Blob([take.bytes], { type: "audio/wav" }));
  byId("use").classList.toggle("quiet", Boolean(take.fault));
  byId("again").classList.toggle("quiet", !take.fault);
  byId(take.fault ? "use" : "again").before(byId(take.fault ? "again" : "use"));
  show("review", take.fault ?? "fine");
}

async function use() {
  player.pause();
  show("sending");
  take.accepted = true;
  isSafe = Boolean(await keep(take));
  const reply = await send(
    take,
    (fraction) => {
      show("sending");
      byId("sent").value = fraction;
    },
    () => show("sending", isSafe ? "offline" : "offline_unkept"),
  );
  isSafe = true;
  if (reply.problem) show("void", "refused");
  else location.reload();
}

byId("start").addEventListener("click", start);
byId("again").addEventListener("click", start);
byId("stop").addEventListener("click", () => recorder.stop());
byId("use").addEventListener("click", use);
byId("skip").addEventListener("submit", async (event) => {
  event.preventDefault();
  await forget(slot);
  isSafe = true;
  event.target.submit();
});
addEventListener("beforeunload", (event) => isSafe || event.preventDefault());

kept(slot).then((found) => {
  take = found;
  if (!take) showStart();
  else if (take.accepted) use();
  else review();
});
