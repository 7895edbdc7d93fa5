// Follows background work, and reloads the page when it has ended.
const bar = document.querySelector("progress[data-url]");
const stage = document.getElementById(bar.getAttribute("aria-labelledby"));

async function look() {
  try {
    const reply = await fetch(bar.dataset.url);
    // Signed out, or the work is deleted or no longer theirs to see: the page itself says which.
    if (reply.redirected || [403, 404].includes(reply.status)) return location.reload();
    const state = await reply.json();
    if (state.ended) return location.reload();
    stage.textContent = `${state.stage}: ${state.done} of ${state.total}`;
    Object.assign(bar, { max: state.total, value: state.done });
  } catch {
    stage.textContent = "The server is not responding. Trying again.";
  }
  setTimeout(look, 700);
}

look();
