// A recording's figure and player. The server draws each view anew, at that view's detail.
const NARROWEST_S = 0.01;
const viewer = document.querySelector("#viewer");
const [audio, status, stage, plot, cursor] = ["audio", "[role=status]", ".stage", ".plot", ".cursor"]
  .map((selector) => viewer.querySelector(selector));
const duration = Number(viewer.dataset.duration);
const widest = Math.min(duration, Number(viewer.dataset.widest));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
let view = { start: 0, width: widest };
let drawing = false;

function show(start, width) {
  const allowed = clamp(width, NARROWEST_S, widest);
  view = { start: clamp(start + (width - allowed) / 2, 0, duration - allowed), width: allowed };
  if (!drawing) draw();
}

// One request at a time, so that a held key cannot queue up work on the server.
async function draw() {
  const asked = view;
  const [start_s, end_s] = [asked.start, asked.start + asked.width];
  drawing = true;
  try {
    const response = await fetch(`${viewer.dataset.url}?${new URLSearchParams({ start_s, end_s })}`);
    if (response.status === 404) throw new Error("its audio file is missing");
    if (response.status >= 500) throw new Error("the server had an error");
    if (response.redirected) throw new Error("you are signed out");
    const { data, layout, error } = await response.json();
    if (error) throw new Error(error);
    const first = !plot.layout;
    await Plotly.react(plot, data, layout, { displayModeBar: false, doubleClick: false, showTips: false });
    if (first) listen();
    status.textContent = `Showing ${start_s.toFixed(2)} to ${end_s.toFixed(2)} s of ${duration.toFixed(2)} s`;
    placeCursor();
  } catch (error) {
    status.textContent = `The recording could not be drawn: ${error.message}.`;
  }
  drawing = false;
  if (view !== asked) draw();
}

function listen() {
  plot.on("plotly_relayout", (change) => {
    const [start, end] = plot.layout.xaxis.range;
    if (Object.keys(change).some((key) => key.startsWith("xaxis.range"))) show(start, end - start);
    placeCursor();
  });
  plot.addEventListener("click", ({ clientX }) => {
    const { l, r } = plot.layout.margin;
    const [start, end] = plot.layout.xaxis.range;
    const share = (clientX - plot.getBoundingClientRect().left - l) / (plot.clientWidth - l - r);
    if (share >= 0 && share <= 1) audio.currentTime = start + share * (end - start);
    stage.focus({ preventScroll: true });
  });
  new ResizeObserver(() => Plotly.Plots.resize(plot)).observe(stage);
}

function placeCursor() {
  if (!plot.layout) return;
  const { l, r, t, b } = plot.layout.margin;
  const [start, end] = plot.layout.xaxis.range;
  const share = (audio.currentTime - start) / (end - start);
  cursor.hidden = share < 0 || share > 1;
  const left = l + share * (plot.clientWidth - l - r);
  Object.assign(cursor.style, { left: `${left}px`, top: `${t}px`, bottom: `${b}px` });
}

const inView = (time) => time >= view.start && time <= view.start + view.width + 0.001;

function follow() {
  if (!inView(audio.currentTime)) show(audio.currentTime - view.width / 10, view.width);
}

function animate() {
  placeCursor();
  if (!audio.paused) requestAnimationFrame(animate);
}

function zoom(factor) {
  const centre = inView(audio.currentTime) ? audio.currentTime : view.start + view.width / 2;
  show(centre - (view.width * factor) / 2, view.width * factor);
}

const KEYS = {
  " ": () => (audio.paused ? audio.play() : audio.pause()),
  ArrowLeft: () => (audio.currentTime -= view.width / 20),
  ArrowRight: () => (audio.currentTime += view.width / 20),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  "[": () => show(view.start - view.width * 0.8, view.width),
  "]": () => show(view.start + view.width * 0.8, view.width),
  0: () => show(view.start + (view.width - widest) / 2, widest),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const browsers = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const taken = target.matches("input, select, textarea, audio") || (key === " " && target.matches("button"));
  if (browsers || taken || !(key in KEYS)) return;
  event.preventDefault();
  KEYS[key]();
});
for (const button of viewer.querySelectorAll("[data-key]")) {
  button.addEventListener("click", KEYS[button.dataset.key]);
}

// WebKit can hang for good on a seek made just after Play. Only loading the sound again frees it.
let patienceMs = 2000;
let watchdog;

function reloadIfStuck(target) {
  if (audio.paused || Math.abs(audio.currentTime - target) > 0.1) return;
  patienceMs *= 2; // or a slow network would never get to play
  audio.addEventListener("loadedmetadata", () => {
    audio.addEventListener("seeked", () => audio.play(), { once: true });
    audio.currentTime = target;
  }, { once: true });
  audio.load();
}

audio.addEventListener("seeking", () => {
  clearTimeout(watchdog);
  watchdog = setTimeout(reloadIfStuck, patienceMs, audio.currentTime);
});
audio.addEventListener("play", animate);
audio.addEventListener("seeking", placeCursor);
audio.addEventListener("timeupdate", follow);
audio.addEventListener("error", () => (status.textContent = "The recording could not be played."));
draw();
