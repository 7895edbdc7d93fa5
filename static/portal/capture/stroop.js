// The colour-word test of Stroop (1935), paced by the audio clock.
const COLOURS = ["red", "green", "blue", "yellow"];
const LEAD_S = 1;
const SHORTEST_TRIAL_S = 1.5;
const SHOWN_FRACTION = 0.8; // then a cross, so that each word has a clear onset

const below = (count) => Math.floor(Math.random() * count);

function shuffled(items) {
  const left = [...items];
  return items.map(() => left.splice(below(left.length), 1)[0]);
}

/** Blocks of eight: each ink and word once congruent and once not, and no ink twice running. */
export function trials(blocks) {
  const list = [];
  while (list.length < 8 * blocks) {
    const shift = 1 + below(3);
    const block = shuffled(COLOURS.flatMap((ink, index) => [
      { ink, word: ink },
      { ink, word: COLOURS[(index + shift) % 4] },
    ]));
    const before = [list[list.length - 1], ...block];
    if (block.every(({ ink }, index) => ink !== before[index]?.ink)) list.push(...block);
  }
  return list;
}

/** Shows words until the take ends. Returns a list that gains each word as it is drawn. */
export function present(element, recorder, longestS) {
  const list = trials(Math.max(1, Math.floor((longestS - LEAD_S) / SHORTEST_TRIAL_S / 8)));
  const trialS = Math.max(longestS - LEAD_S, 1) / list.length;
  const shown = [];
  let current, frame;
  function draw() {
    const nowS = recorder.clock();
    const position = (nowS - LEAD_S) / trialS;
    const trial = position % 1 < SHOWN_FRACTION ? list[Math.floor(position)] : undefined;
    if (trial && trial !== current) shown.push({ ...trial, onset_s: nowS });
    current = trial;
    element.textContent = trial ? document.getElementById(`word-${trial.word}`).textContent : "+";
    element.dataset.ink = trial?.ink ?? "";
    frame = requestAnimationFrame(draw);
  }
  draw();
  recorder.ended.then(() => cancelAnimationFrame(frame));
  return shown;
}
