// What is wrong with a take, found on the spot. The limits are the server's, which checks again.
export const limits = JSON.parse(document.getElementById("limits").textContent);

const decibels = (power) => 10 * Math.log10(Math.max(power, 1e-30));

export function peakDbfs(samples) {
  return decibels(samples.reduce((most, sample) => Math.max(most, sample * sample), 0));
}

export function levelDbfs(samples) {
  let sum = 0, squares = 0;
  for (const sample of samples) {
    sum += sample;
    squares += sample * sample;
  }
  return decibels(squares / samples.length - (sum / samples.length) ** 2);
}

/** The fault that matters most, or undefined. Being quiet is not a fault. */
export function worstFault({ samples, report }, { shortestS = 0, roomDbfs = NaN } = {}) {
  const rateHz = report.sample_rate_hz;
  const seconds = samples.length / rateHz;
  const drifted = Math.abs(seconds - report.elapsed_s) > limits.drift_s + limits.drift_fraction * report.elapsed_s;
  const clipped = samples.reduce((count, sample) => count + (Math.abs(sample) >= 0.999), 0);
  if (report.interruption === "device") return "device";
  if (peakDbfs(samples) < limits.silent_dbfs) return "silent";
  if (report.interruption || drifted) return "interrupted";
  if (clipped > limits.clipped_fraction * samples.length) return "clipped";
  if (dropoutS(samples, rateHz) > limits.dropout_s) return "gaps";
  if (seconds < shortestS) return "short";
  if (loudestDbfs(samples, rateHz) < roomDbfs + limits.over_room_db) return "no_voice";
}

function loudestDbfs(samples, rateHz) {
  const length = Math.round(rateHz / 10);
  let loudest = -Infinity;
  for (let start = 0; start < samples.length; start += length) {
    loudest = Math.max(loudest, levelDbfs(samples.subarray(start, start + length)));
  }
  return loudest;
}

/** The total of runs of zeros, about 10 ms or longer, that have sound on both sides. */
function dropoutS(samples, rateHz) {
  let total = 0, last = Infinity;
  samples.forEach((sample, index) => {
    if (!sample) return;
    if (index - last > 0.009 * rateHz) total += index - last - 1;
    last = index;
  });
  return total / rateHz;
}
