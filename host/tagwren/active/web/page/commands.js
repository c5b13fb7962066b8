import { call } from "./api.js";
import { byId, element, say } from "./dom.js";
import { ask } from "./picker.js";
import { setScheme, scheme } from "./scheme.js";
import { summaryOf } from "./view.js";

function chooseLabel(title) {
  function search(text) {
    const place = (name) => name.toLowerCase().indexOf(text.trim().toLowerCase());
    const rank = (name) => (text ? 1000 * place(name) + name.length : 0);
    const rows = scheme.labels
      .map((name, value) => ({ name, value, shown: element("bdi", {}, name) }))
      .filter(({ name }) => place(name) >= 0)
      .sort((a, b) => rank(a.name) - rank(b.name));
    return { rows, hint: rows.length ? "" : "No label matches." };
  }
  return ask({ title, search });
}

async function findLabel({ draft }) {
  const label = await chooseLabel("Label the selection");
  if (label !== null) draft.label(label);
}

async function nameLabel(title, replacing) {
  const name = await ask({ title, text: replacing ?? "", hint: "One word, with no spaces." });
  if (!name) return;
  setScheme(await call("label", { name, replacing }));
  say(replacing ? `${replacing} is now ${name}, in every answer.` : `Added ${name}.`);
}

async function renameLabel() {
  const label = await chooseLabel("Rename which label?");
  if (label !== null) await nameLabel("Its new name", scheme.labels[label]);
}

async function split({ draft }) {
  const word = draft.cells[draft.cursor].text;
  const text = await ask({ title: "Split the token", text: word, hint: "Type a space at each split." });
  if (text === null || text === word) return;
  const pieces = text.split(/\s+/);
  if (pieces.join("") === word.replace(/\s/g, "")) draft.split(pieces);
  else say("Splitting can only add spaces: the text itself stays as it is.", true);
}

function merge({ draft }) {
  if (!draft.merge()) say("There is no later token to merge this one with.", true);
}

async function correctEarlier(session) {
  async function search(text) {
    const reply = await call("history", { search: text });
    setScheme(reply);
    const rows = reply.items.map((item) => ({ value: item, shown: summaryOf(item) }));
    return { rows, hint: `Showing ${rows.length} of ${reply.found}.` };
  }
  const item = await ask({ title: "Earlier answers: type a word or a label to search", search });
  if (item) session.open(item);
}

async function save(session) {
  if (!session.draft) return session.advance();
  const missing = session.draft.firstMissing();
  if (missing < 0) return session.save("labelled");
  session.draft.moveTo(missing);
  say("This token still needs a tag.", true);
}

async function leaveCorrection(session) {
  if (session.draft.item.state !== "withdrawn") await session.advance();
}

function move(step) {
  return ({ draft }, event) => {
    const forward = byId("sentence").dir === "rtl" ? -step : step;
    draft.moveTo(draft.cursor + forward, event.shiftKey);
  };
}

export function pause(session, paused) {
  byId("paused").hidden = !paused;
  session.stopwatch.hold("paused", paused);
}

/** `keys` are in lower case. `always` works with no sentence; `untimed` stops the stopwatch. */
export const COMMANDS = [
  { keys: ["enter"], shown: "Enter", button: "Save", help: "Save, and go to the next sentence", run: save, always: true },
  { keys: ["arrowleft"], shown: "← →", help: "Move; with Shift, select several tokens", run: move(-1) },
  { keys: ["arrowright"], run: move(1) },
  { keys: ["home"], run: ({ draft }, event) => draft.moveTo(0, event.shiftKey) },
  { keys: ["end"], run: ({ draft }, event) => draft.moveTo(Infinity, event.shiftKey) },
  { keys: ["arrowdown", " "], shown: "↓ ↑", button: "Next doubt", help: "Go to the next or the previous doubtful token", run: ({ draft }) => draft.jump(1) },
  { keys: ["arrowup"], run: ({ draft }) => draft.jump(-1) },
  { keys: [], shown: "1 … 9", help: "Give the selection one of the first nine labels" },
  { keys: ["l", "/"], shown: "L", button: "Find label", help: "Give it any label, by typing the name's start", run: findLabel },
  { keys: ["0", "backspace", "delete"], shown: "0", button: "Clear", help: "Take the label off", run: ({ draft }) => draft.clear() },
  { keys: ["w"], shown: "W", help: "Vouch for the whole sentence, faded tokens too", run: ({ draft }) => draft.confirmAll() },
  { keys: ["s"], shown: "S", button: "Skip", help: "Skip this sentence", run: (session) => session.save("skipped") },
  { keys: ["u"], shown: "U", button: "Undo", help: "Undo an edit, then the last save or skip", run: (session) => session.undo(), always: true },
  { keys: ["x"], shown: "X", button: "Split", help: "Split the token", run: split },
  { keys: ["m"], shown: "M", button: "Merge", help: "Merge the selection, or the token and the next", run: merge },
  { keys: ["e"], shown: "E", button: "Earlier answers", help: "Find and correct an earlier answer", run: correctEarlier, always: true, untimed: true },
  { keys: ["escape"], run: leaveCorrection },
  { keys: ["a"], shown: "A", button: "Add label", help: "Add a label", run: () => nameLabel("The new label", null), always: true, untimed: true },
  { keys: ["r"], shown: "R", button: "Rename label", help: "Rename a label", run: renameLabel, always: true, untimed: true },
  { keys: ["p"], shown: "P", button: "Pause", help: "Pause the stopwatch; hiding the tab does too", run: (session) => pause(session, true) },
  { keys: ["?"], shown: "?", button: "Keys", help: "Show these keys", run: showHelp, always: true, untimed: true },
];

function showHelp() {
  const rows = COMMANDS.filter(({ help }) => help).flatMap(({ shown, help }) => [
    element("dt", {}, element("kbd", {}, shown)),
    element("dd", {}, help),
  ]);
  byId("help-keys").replaceChildren(...rows);
  byId("help").showModal();
  return new Promise((resolve) => (byId("help").onclose = resolve));
}
