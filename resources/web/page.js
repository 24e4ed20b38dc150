"use strict";
// Everything was worked out beforehand. A step has `slides` (asked, answered) and `states`, one for
// each position of its controls, its own first. Pictures and texts are places in `shared`.
const $ = (id) => document.getElementById(id);
const lesson = JSON.parse($("lesson").textContent);
const { shared } = lesson;
const steps = lesson.steps.filter((step) => step.slides.length);
const narrow = matchMedia("(max-width: 56rem)");
let step, state;

const slideIndex = () => (step.revealed ? step.slides.length - 1 : 0);
const canReveal = () => slideIndex() < step.slides.length - 1;

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// The exporter has escaped this markup. Text that stays the same is not read out again.
function setMarkup(element, place) {
  if (element.place !== place) element.innerHTML = shared[place];
  element.place = place;
}

function turnTo(index) {
  if (!steps[index]) return;
  step = steps[index];
  state = step.states[0];
  build();
  scrollTo(0, 0);
}

function forward() {
  if (!canReveal()) return turnTo(steps.indexOf(step) + 1);
  step.revealed = true;
  build();
  scrollTo(0, 0);
}

// Where a combination was not worked out, the other controls move to the nearest that was.
function move(control, rung) {
  const distance = ({ at }) => at.reduce((sum, it, i) => sum + Math.abs(it - state.at[i]), 0);
  const having = step.states.filter(({ at }) => at[control] === rung);
  state = having.reduce((best, it) => (distance(it) < distance(best) ? it : best));
  show();
}

function addChoice(index, right) {
  const label = add($("choices"), "label");
  const checked = step.picked === index;
  const input = add(label, "input", { type: "radio", name: "choice", checked });
  input.disabled = !step.slides[slideIndex()].asking;
  input.onchange = () => (step.picked = index);
  add(label, "b", { textContent: String.fromCharCode(65 + index) });
  add(label, "span");
  if (right === null || !(checked || index === right)) return;
  label.className = index === right ? "right" : "wrong";
  add(label, "strong", { textContent: index === right ? "✓ Right" : "✗ Not this" });
}

function addControl({ label: name, kind, values }, index) {
  const label = add($("controls"), "label");
  add(label, "span", { textContent: name });
  if (kind === "slider") add(label, "b").setAttribute("aria-hidden", true);
  const type = kind === "switch" ? "checkbox" : "range";
  const input = kind === "list" ? add(label, "select") : add(label, "input", { type });
  if (kind === "list") values.forEach((text, value) => add(input, "option", { text, value }));
  if (kind === "slider") input.max = values.length - 1;
  input.disabled = values.length < 2;
  input.oninput = () => move(index, Number(kind === "switch" ? input.checked : input.value));
}

// What holds for a whole slide.
function build() {
  const slide = step.slides[slideIndex()];
  const index = steps.indexOf(step);
  for (const [at, button] of [...$("steps").children].entries()) {
    if (at === index) button.setAttribute("aria-current", "step");
    else button.removeAttribute("aria-current");
  }
  $("choices").replaceChildren();
  state.words[slideIndex()].choices.forEach((_, choice) => addChoice(choice, slide.right));
  $("controls").replaceChildren();
  if (slide.live) step.controls.forEach(addControl);
  const combinations = step.controls.reduce((count, { values }) => count * values.length, 1);
  const isPartial = slide.live && step.states.length < combinations;
  $("hint").textContent = isPartial ? "Moving one may move the others." : "";
  $("reset").hidden = !$("controls").children.length;
  $("back").hidden = steps.length < 2;
  $("back").disabled = index === 0;
  $("next").hidden = steps.length < 2 && !canReveal();
  $("next").disabled = index === steps.length - 1 && !canReveal();
  $("next").textContent = canReveal() ? "Show the answer" : "Next";
  show();
  if (document.activeElement.disabled || document.activeElement === document.body) {
    $("title").focus({ preventScroll: true });
  }
}

// What follows the controls. It is all read from one state, so it cannot disagree.
function show() {
  const slide = step.slides[slideIndex()];
  const words = state.words[slideIndex()];
  for (const name of ["title", "question", "caption"]) setMarkup($(name), words[name]);
  $("title").hidden = !shared[words.title];
  $("asked").hidden = !shared[words.question];
  $("choices").querySelectorAll("span").forEach((it, at) => setMarkup(it, words.choices[at]));
  showPicture(lesson.steps.find((it) => it.index === slide.picture));
  [...$("controls").children].forEach((label, at) => {
    const input = label.lastChild;
    const text = step.controls[at].values[state.at[at]];
    if (input.type === "checkbox") input.checked = text === "on";
    else input.value = state.at[at];
    if (input.type !== "range") return;
    input.setAttribute("aria-valuetext", text);
    label.querySelector("b").textContent = text;
  });
  $("reset").disabled = state === step.states[0];
  $("goals").replaceChildren();
  for (const { text, met } of state.goals) {
    const sign = met === undefined ? "Goal:" : met ? "✓" : "○"; // A worksheet holds no verdicts.
    add($("goals"), "span", { textContent: `${sign} ${text}`, className: met ? "met" : "" });
  }
  if (step.unmet) add($("goals"), "span", { textContent: "No values on this page meet every goal." });
}

function showPicture(owner) {
  const size = Number(narrow.matches);
  const isSeen = Boolean(owner?.sizes.length);
  $("picture").hidden = !isSeen;
  $("picture").parentNode.classList.toggle("alone", !isSeen);
  if (!isSeen) return;
  const { pictures, description } = owner === step ? state : owner.states[0];
  const [width, height] = owner.sizes[size];
  Object.assign($("picture"), { width, height, alt: shared[description], src: shared[pictures[size]] });
}

if (steps.length > 1) {
  steps.forEach((_, index) => {
    const button = add($("steps"), "button", { type: "button", textContent: index + 1 });
    button.setAttribute("aria-label", `Step ${index + 1}`);
    button.onclick = () => turnTo(index);
  });
}
$("back").onclick = () => turnTo(steps.indexOf(step) - 1);
$("next").onclick = forward;
$("reset").onclick = () => {
  state = step.states[0];
  show();
};
narrow.onchange = show;
addEventListener("keydown", (event) => {
  const isTaken = event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select");
  if (!isTaken) ({ ArrowRight: forward, ArrowLeft: $("back").onclick })[event.key]?.();
});
turnTo(0);
