const form = document.getElementById("questionnaire");
const support = document.getElementById("support");

// Each answer is saved as it is given, so one that matters survives a closed tab.
form.addEventListener("change", ({ target }) => {
  if (target.name === form.dataset.selfHarmItem && Number(target.value) > 0) {
    support.hidden = false;
    support.scrollIntoView({ block: "nearest" });
  }
  const body = new URLSearchParams(new FormData(form));
  body.set("draft", "1");
  fetch(form.action, { method: "POST", body, keepalive: true });
});
