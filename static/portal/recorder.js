// Lossless capture: the microphone's own rate, with the browser's processing turned off.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

export const canRecord = Boolean(navigator.mediaDevices?.getUserMedia && window.AudioWorkletNode);

/** Calls onBlock(peak, seconds) as samples arrive. Resolves to a function that ends the take. */
export async function record(workletUrl, onBlock) {
  const context = new AudioContext(); // before any await: Safari wants it inside the tap
  let stream;
  try {
    await context.audioWorklet.addModule(workletUrl);
    stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
  } catch (error) {
    context.close();
    throw error;
  }
  const [track] = stream.getAudioTracks();
  const settings = track.getSettings();
  // Chromium delivers two channels whatever is asked for, so the node mixes them down.
  const tap = new AudioWorkletNode(context, "tap", { channelCount: 1, channelCountMode: "explicit" });
  const blocks = [];
  let length = 0;
  let loudest = 0;
  tap.port.onmessage = ({ data }) => {
    const peak = data.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
    blocks.push(data);
    length += data.length;
    loudest = Math.max(loudest, peak);
    onBlock(peak, length / context.sampleRate);
  };
  context.createMediaStreamSource(stream).connect(tap).connect(context.destination);
  await context.resume();

  return () => {
    tap.port.onmessage = null;
    track.stop();
    context.close();
    return {
      wav: new Blob([wavHeader(length, context.sampleRate), ...blocks], { type: "audio/wav" }),
      peak: loudest,
      capture: {
        microphone: track.label.slice(0, 200),
        sample_rate_hz: context.sampleRate,
        echo_cancellation: settings.echoCancellation,
        noise_suppression: settings.noiseSuppression,
        auto_gain_control: settings.autoGainControl,
      },
    };
  };
}

/** Mono 32-bit float, the samples' own format, so that nothing is rounded. */
function wavHeader(length, rateHz) {
  const text = (letters) => new TextEncoder().encode(letters);
  const bytes = 4 * length;
  return new Blob([
    text("RIFF"), Uint32Array.of(36 + bytes), text("WAVEfmt "), Uint32Array.of(16),
    Uint16Array.of(3, 1), Uint32Array.of(rateHz, 4 * rateHz), Uint16Array.of(4, 32),
    text("data"), Uint32Array.of(bytes),
  ]);
}
