// Follows background work, and reloads the page when it has ended.
const bar = document.querySelector("progress[data-url]");
const stage = document.getElementById(bar.getAttribute("aria-labelledby"));

async function look() {
  try {
    const state = await (await fetch(bar.dataset.url)).json();
    if (state.ended) return location.reload();
    stage.textContent = `${state.stage}: ${state.done} of ${state.total}`;
    Object.assign(bar, { max: state.total, value: state.done });
  } catch {
    stage.textContent = "The server is not responding. Trying again.";
  }
  setTimeout(look, 700);
}

look();
