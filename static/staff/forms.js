// What every staff form does: show its errors, keep hidden fields out, and lose nothing typed.
const TEXT = "textarea, input:not([type]), input:is([type=text], [type=email], [type=tel], [type=number], [type=date])";

// An element with data-when="NAME VALUE..." counts only while that control has one of the values.
// Otherwise it is hidden, and its fields are neither checked nor sent. One with an error stays.
function showParts() {
  for (const part of document.querySelectorAll('form [data-when]:not([data-when=""])')) {
    const [name, ...values] = part.dataset.when.split(" ");
    const applies = values.includes(part.closest("form").elements[name].value);
    part.hidden = !applies && !part.querySelector(".errorlist");
  }
  for (const control of document.querySelectorAll("[data-when] :is(input, select, textarea)")) {
    const unused = control.closest("[data-when][hidden]") !== null;
    if (unused === control.disabled || !(unused || control.dataset.unused)) continue;
    control.disabled = unused;
    control.dataset.unused = unused ? "yes" : "";
  }
}

function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
}

function typedIn() {
  const fields = [...document.querySelectorAll(TEXT)].filter((field) => field.form?.method === "post");
  return fields.filter((field) => !field.disabled && field.value !== field.defaultValue);
}

let sending = false;

addEventListener("submit", (event) => {
  const unsent = typedIn().find((field) => field.form !== event.target);
  const name = unsent?.labels[0]?.textContent.trim().replace(/:$/, "") || unsent?.name;
  const questions = [
    event.submitter?.dataset.confirm,
    unsent && `What you typed in “${name}” is not saved by this button, and will be lost. Continue?`,
  ];
  if (!questions.filter(Boolean).every((question) => confirm(question))) event.preventDefault();
  sending = !event.defaultPrevented;
});
addEventListener("beforeunload", (event) => {
  if (!sending && typedIn().length) event.preventDefault();
});
addEventListener("input", () => (sending = false));
addEventListener("invalid", (event) => unfold(event.target), true);
addEventListener("change", showParts);
showParts();
document.querySelectorAll(".errorlist").forEach(unfold);
