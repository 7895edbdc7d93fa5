// Runs on the audio thread and hands the samples to the page untouched, about 20 ms at a time.
const BLOCK = 1024;

registerProcessor("tap", class extends AudioWorkletProcessor {
  block = new Float32Array(BLOCK);
  filled = 0;
  firstFrame = null;

  process([[samples]]) {
    if (!samples) return true;
    this.firstFrame ??= currentFrame;
    this.block.set(samples, this.filled);
    this.filled += samples.length;
    if (this.filled === BLOCK) {
      this.port.postMessage({ block: this.block, firstFrame: this.firstFrame });
      this.filled = 0;
    }
    return true;
  }
});
