"use strict";
// All HTML in the data has been cleaned, and the page's policy lets no other script run.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const items = data.items;
const idOf = (field) => `${field.student}|${field.question}`;
const state = { marks: {}, comments: {}, at: "", unsaved: false };
let isKept = true;

function load() {
  try {
    Object.assign(state, JSON.parse(localStorage.getItem(data.store)));
  } catch {
    isKept = false;
  }
}

// Another tab may have marked since, so each change is made to what is stored.
function update(change) {
  if (isKept) load();
  change();
  try {
    localStorage.setItem(data.store, JSON.stringify(state));
  } catch {
    isKept = false;
  }
  showMarks();
}

load();
let at = Math.max(0, items.findIndex((item) => idOf(item.fields[0]) === state.at));
const markOf = (field) => ({ points: "", ticks: [], comment: "", ...state.marks[idOf(field)] });
const isMarked = (item) => item.fields.some((field) => markOf(field).points !== "");
const commented = () => items[at].fields.at(-1);
const rubric = () => data.questions[items[at].question].rubric;
const accepting = () => items[at].fields.find((field) => field.question === "doubt");
const reusable = () => state.comments[items[at].question] ?? [];
const rounded = (points) => String(Math.round(points * 100) / 100);

function set(field, values) {
  update(() => {
    state.marks[idOf(field)] = { ...markOf(field), ...values };
    state.unsaved = true;
  });
}

function tick(ticks, points) {
  const field = items[at].fields[0];
  if (items[at].question === "doubt") return;
  const sum = ticks.reduce((total, n) => total + rubric()[n].points, 0);
  set(field, { ticks, points: String(Math.min(rounded(points ?? sum), field.most)) });
}

function toggle(n) {
  const ticks = markOf(items[at].fields[0]).ticks.filter((each) => each < rubric().length);
  if (n < rubric().length) tick(ticks.includes(n) ? ticks.filter((each) => each !== n) : [...ticks, n]);
}

function accept() {
  if (accepting()) set(accepting(), { points: markOf(accepting()).points ? "" : "ok" });
}

function reuse(n) {
  const [text, present] = [reusable()[n], markOf(commented()).comment];
  if (text && !present.includes(text)) set(commented(), { comment: `${present} ${text}`.trim() });
}

function rememberComment() {
  const known = reusable();
  const fresh = known.reduce((rest, text) => rest.replace(text, ""), $("comment").value).trim();
  if (fresh) update(() => (state.comments[items[at].question] = [...known, fresh]));
}

function choice(key, onClick) {
  const button = document.createElement("button");
  button.className = "choice";
  button.innerHTML = "<kbd></kbd><span></span><b></b>";
  button.firstChild.textContent = key;
  button.onclick = onClick;
  return button;
}

function pointsBox(field) {
  const [label, input] = [document.createElement("label"), document.createElement("input")];
  input.inputMode = "decimal";
  input.dataset.field = items[at].fields.indexOf(field);
  input.oninput = () => {
    const text = input.value.trim().replace(",", ".");
    const isValid = text === "" || (/^\d*\.?\d*$/.test(text) && Number(text) <= field.most);
    input.ariaInvalid = String(!isValid);
    set(field, { points: isValid ? text : "", ticks: [] });
    // Whoever changes a score has settled the doubt about it.
    if (accepting() && text && isValid) set(accepting(), { points: "ok" });
  };
  label.append(`${field.label} `, input, field.question === "days late" ? "" : ` of ${field.most}`);
  return label;
}

function showMarks() {
  const [fields, done] = [items[at].fields, items.filter(isMarked).length];
  const mark = markOf(fields[0]);
  [...$("rubric").children].forEach((button, n) => {
    button.ariaPressed = String(accepting() ? mark.points !== "" : mark.ticks.includes(n));
  });
  for (const input of $("fields").querySelectorAll("input")) {
    if (input !== document.activeElement) input.value = markOf(fields[input.dataset.field]).points;
  }
  if ($("comment") !== document.activeElement) $("comment").value = markOf(commented()).comment;
  $("reuse").replaceChildren(
    ...reusable().map((text, n) => {
      const button = choice(n < 9 ? `Shift ${n + 1}` : "+", () => reuse(n));
      button.children[1].textContent = text;
      return button;
    }),
  );
  Object.assign($("bar"), { max: items.length, value: done });
  $("progress").textContent = `${done} of ${items.length} marked`;
  $("status").textContent = !isKept
    ? "This browser keeps nothing: save before you leave."
    : state.unsaved && done === items.length
      ? "All marked. Press s to save."
      : "";
}

function show() {
  const item = items[at];
  const question = data.questions[item.question];
  const alike = items.filter((each) => each.question === item.question);
  $("title").textContent = question.title;
  $("place").textContent = `${alike.indexOf(item) + 1} of ${alike.length}`;
  for (const part of ["prompt", "model", "notes"]) $(part).innerHTML = question[part];
  $("model-box").hidden = !question.model;
  $("answer").innerHTML = item.answer;
  $("output").innerHTML = data.outputs[item.output];
  const choices = question.rubric.map((line, n) => {
    const button = choice(n + 1, () => toggle(n));
    button.children[1].innerHTML = line.text;
    button.children[2].textContent = rounded(line.points);
    return button;
  });
  if (accepting()) {
    choices.push(choice("a", accept));
    choices[0].children[1].textContent = "Accept the scores, with any changes below";
  }
  $("rubric").replaceChildren(...choices);
  $("fields").replaceChildren(...item.fields.filter((field) => field !== accepting()).map(pointsBox));
  showMarks();
}

function go(to) {
  document.activeElement.blur();
  at = Math.min(Math.max(to, 0), items.length - 1);
  show();
  update(() => (state.at = idOf(items[at].fields[0])));
  scrollTo(0, 0);
}

function toUnmarked() {
  const next = [...items.slice(at + 1), ...items].find((item) => !isMarked(item));
  if (next) go(items.indexOf(next));
}

// It has the marks of this marker's earlier pages too, so that a new page loses none.
function save() {
  const quoted = (text) => `"${text.replace(/^(?=\s*[-=+@])/, "'").replaceAll('"', '""')}"`;
  update(() => (state.unsaved = false));
  const rows = Object.entries(state.marks)
    .filter(([, mark]) => mark.points !== "" || mark.comment.trim())
    .map(([id, mark]) => [...id.split(/\|(.*)/, 2), mark.points, mark.comment.trim()].map(quoted).join(","));
  const text = ["\ufeffstudent,question,points,comment", ...rows, ""].join("\r\n");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: data.file }).click();
}

const fold = (box) => () => (box.open = !box.open);
const keys = {
  ArrowRight: () => go(at + 1),
  Enter: () => go(at + 1),
  ArrowLeft: () => go(at - 1),
  a: accept,
  c: () => $("comment").focus(),
  f: () => tick(rubric().map((_, n) => n), items[at].fields[0].most),
  m: fold($("model-box")),
  p: () => $("fields").querySelector("input").select() || $("fields").querySelector("input").focus(),
  q: fold($("prompt").parentNode),
  s: save,
  u: toUnmarked,
};

function actionOf(event) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey) return { s: save, Enter: keys.Enter }[key];
  if (event.altKey) return undefined;
  if (target.matches("input, textarea")) {
    if (key === "Escape") return () => target.blur();
    const goesOn = key === "Enter" && target.matches("input") && target.ariaInvalid !== "true";
    return goesOn ? keys.Enter : undefined;
  }
  if (key === "Enter" && target.matches("button:focus-visible, summary, a")) return undefined;
  // By the key's place, since some keyboards need Shift for a digit.
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  if (digit === undefined || key.startsWith("Arrow")) return keys[key] ?? keys[key.toLowerCase()];
  if (digit === "0") return () => tick([]);
  return event.shiftKey ? () => reuse(digit - 1) : () => toggle(digit - 1);
}

addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (action) {
    event.preventDefault();
    action();
  }
});
// A button that was clicked must not take the next Enter.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
addEventListener("storage", () => {
  load();
  showMarks();
});
addEventListener("beforeunload", (event) => !isKept && state.unsaved && event.preventDefault());
$("comment").oninput = () => set(commented(), { comment: $("comment").value });
$("comment").onblur = rememberComment;
$("back").onclick = keys.ArrowLeft;
$("next").onclick = keys.ArrowRight;
$("save").onclick = save;
show();
