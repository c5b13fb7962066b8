import { mainDirection, runsOf } from "./direction.js";
import { byId, element } from "./dom.js";
import { UNLABELLED, colour, continues, intentsAlone, labelOf, scheme } from "./scheme.js";

function taskOf({ item, isCorrection, hasSuggestions, cells }) {
  const marking = scheme.spans ? "Mark every span." : "Tag every token.";
  const ofCommand = intentsAlone() ? "Choose the intent." : "Choose the intent, and mark every span.";
  const job = scheme.intents.length ? ofCommand : marking;
  if (isCorrection) return `Correcting an earlier answer. Esc leaves it as it was.`;
  if (item.held_out) return `${job} This one is for scoring, so it comes without suggestions.`;
  if (!hasSuggestions && item.intent === null) return `${job} Suggestions come once there is a model.`;
  if (!hasSuggestions) return intentsAlone() ? "Check the intent." : "Check the intent, and mark every span.";
  const check = scheme.intents.length ? "Check the intent and" : "Check";
  if (cells.every((cell) => cell.own)) return `${check} the whole sentence. Dots mark the model's doubts.`;
  return `${check} the dotted tokens. The faded ones can stay as they are.`;
}

function tokenBox(draft, tags, index, direction) {
  const cell = draft.cells[index];
  const label = labelOf(cell.tag);
  const [first, last] = draft.range;
  const lacking = cell.own && cell.tag === UNLABELLED ? "?" : "";
  const name = continues(tags, index) ? "" : (scheme.labels[label] ?? lacking);
  const box = element(
    "span",
    { className: "token" },
    element("bdi", { className: "word", dir: direction }, cell.text),
    element("bdi", { className: "tag" }, name),
  );
  box.dataset.index = index;
  box.classList.add(cell.own ? "own" : "models");
  box.classList.toggle("doubtful", cell.doubtful);
  box.classList.toggle("selected", first <= index && index <= last);
  box.classList.toggle("continues", continues(tags, index));
  box.classList.toggle("continued", continues(tags, index + 1));
  return label < 0 ? box : colour(box, label);
}

export function showDraft(draft) {
  const words = draft.cells.map((cell) => cell.text);
  const tags = draft.tags;
  const runs = runsOf(words).map(({ direction, indices }) =>
    element("span", { dir: direction }, ...indices.map((at) => tokenBox(draft, tags, at, direction))),
  );
  byId("task").textContent = taskOf(draft);
  byId("sentence").dir = mainDirection(words);
  byId("sentence").dataset.sentence = draft.item.sentence;
  byId("sentence").replaceChildren(...runs);
  byId("sentence").classList.toggle("long", byId("sentence").offsetHeight > innerHeight / 2);
  document.querySelector(`[data-index="${draft.cursor}"]`).scrollIntoView({ block: "nearest" });
}

export function showNothing(reason) {
  byId("task").textContent = reason;
  byId("sentence").dataset.sentence = "";
  byId("sentence").replaceChildren();
}

export function button(key, text, action) {
  const made = element("button", { onclick: action }, element("bdi", {}, text));
  if (key) made.prepend(element("kbd", {}, key));
  // A click leaves the focus where it was, so that Enter still saves.
  made.onmousedown = (event) => event.preventDefault();
  return made;
}

let labelsShown = "";

export function showLabels(apply) {
  if (labelsShown === JSON.stringify(scheme.labels)) return;
  labelsShown = JSON.stringify(scheme.labels);
  const buttons = scheme.labels.map((name, label) =>
    colour(button(label < 9 ? `${label + 1}` : "", name, (event) => apply(label, event)), label),
  );
  byId("labels").replaceChildren(...buttons);
}

function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h` + (minutes % 60 ? ` ${minutes % 60} min` : "");
}

export function showProgress({ name, labelled, seconds, budget_seconds: budget }) {
  byId("name").textContent = name;
  byId("count").textContent = `${labelled} labelled`;
  byId("spent").textContent = duration(seconds) + (budget ? ` of ${duration(budget)}` : "");
  Object.assign(byId("budget"), { hidden: !budget, max: budget || 1, value: seconds });
  byId("over-budget").hidden = !budget || seconds < budget;
}

/** An earlier answer on one line, each label after its tokens, and then any intent. */
export function summaryOf({ tokens, tags, state, intent }) {
  const line = element("div", { dir: mainDirection(tokens) });
  tokens.forEach((token, index) => {
    const label = labelOf(tags[index]);
    line.append(token);
    if (label >= 0 && !continues(tags, index + 1)) {
      line.append(colour(element("small", { dir: "auto" }, scheme.labels[label]), label));
    }
    line.append(" ");
  });
  if (intent !== null) line.append(element("small", {}, "intent ", element("bdi", {}, scheme.intents[intent])));
  if (state === "skipped") line.append(element("small", {}, "skipped"));
  return line;
}
