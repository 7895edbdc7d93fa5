// Each control names its own key, in aria-keyshortcuts.
const audio = document.querySelector("audio");

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.key === " " && audio && !event.target.matches("button, summary, audio")) {
    event.preventDefault();
    audio.paused ? audio.play() : audio.pause();
  }
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.getAttribute("aria-keyshortcuts") === event.key.toLowerCase(),
  );
  if (control) {
    event.preventDefault();
    control.matches("input") ? control.focus() : control.click();
  }
});
