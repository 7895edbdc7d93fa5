// Shows one question at a time, and saves each answer as it is given.
import { deliver, post } from "./unsent.js";

const byId = (id) => document.getElementById(id);
const form = byId("questions");
const action = form.getAttribute("action"); // a study may call a question "action"
const { selfHarmItem, drafts } = form.dataset;
const questions = [...form.querySelectorAll("fieldset")];
const inputsOf = (question) => [...question.querySelectorAll("input")];
const isAnswered = (question) =>
  inputsOf(question).some((input) => (input.type === "radio" ? input.checked : input.value));
const answers = () => new URLSearchParams(new FormData(form)).toString();
let at;

function show(index, { focus = true } = {}) {
  at = index;
  questions.forEach((question, n) => (question.hidden = n !== at));
  byId("back").hidden = at === 0;
  if (focus) questions[at].focus({ preventScroll: true });
  scrollTo(0, 0);
}

function save() {
  if (drafts === undefined) return;
  const highest = byId("id_highest");
  const given = Number(selfHarmItem && new FormData(form).get(selfHarmItem));
  if (given > 0) {
    highest.value = Math.max(given, highest.value);
    byId("support").hidden = false;
    byId("support").scrollIntoView({ block: "nearest" });
  }
  const url = `${action}?draft`;
  if (highest?.type === "hidden" && highest.value) deliver(JSON.stringify({ url, body: answers() }));
  else post(url, answers());
}

async function next() {
  if (!inputsOf(questions[at]).every((input) => input.reportValidity())) return;
  if (at + 1 < questions.length) return show(at + 1);
  // Sent from here, so that a dropped connection leaves the answers on the screen.
  const reply = await post(action, answers());
  byId("offline").hidden = Boolean(reply?.status < 500);
  if (!byId("offline").hidden) return;
  if (reply.ok && !reply.redirected) HTMLFormElement.prototype.submit.call(form); // to show why
  else location.replace(reply.redirected ? reply.url : location.pathname);
}

form.noValidate = true;
form.addEventListener("change", save);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  next();
});
byId("back").addEventListener("click", () => show(at - 1));
byId("skip")?.removeAttribute("hidden");
byId("skip")?.addEventListener("click", () => {
  for (const input of inputsOf(questions[at])) {
    if (input.type === "radio") input.checked = false;
    else input.value = "";
  }
  save();
  next();
});

const faulty = questions.findIndex((question) => question.querySelector(".problem"));
const following = questions.map(isAnswered).lastIndexOf(true) + 1;
show(faulty >= 0 ? faulty : Math.min(following, questions.length - 1), { focus: false });
