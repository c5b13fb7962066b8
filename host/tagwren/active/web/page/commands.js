import { call, step } from "./api.js";
import { byId, element, say } from "./dom.js";
import { ask } from "./picker.js";
import { intentsAlone, setScheme, scheme } from "./scheme.js";
import { summaryOf } from "./view.js";

const SPLITS_LISTED = 100;
const TITLE_TOKENS = 40;

/** `kind` is "label" or "intent". */
const namesOf = (kind) => scheme[`${kind}s`];

/** Finds a name by parts of it. Those in `likeliest` come first, unless another is typed whole. */
function chooseName(kind, title, likeliest = []) {
  function search(text) {
    const parts = text.trim().toLowerCase().split(/\s+/);
    const place = (name, part = parts[0]) => name.toLowerCase().indexOf(part);
    const other = ({ name }) => name.toLowerCase() !== parts[0];
    const odds = ({ value }) => (likeliest.includes(value) ? likeliest.indexOf(value) : likeliest.length);
    const rank = ({ name }) => (text ? 1000 * place(name) + name.length : 0);
    const rows = namesOf(kind)
      .map((name, value) => ({ name, value, shown: element("bdi", {}, name) }))
      .filter(({ name }) => parts.every((part) => place(name, part) >= 0))
      .sort((a, b) => other(a) - other(b) || odds(a) - odds(b) || rank(a) - rank(b));
    return { rows, hint: rows.length ? "" : `No ${kind} matches.` };
  }
  return ask({ title, search });
}

async function findIntent({ draft }) {
  // The one on show is not what the person is looking for.
  const others = (draft.item.likeliest_intents ?? []).filter((one) => one !== draft.intent);
  const text = draft.cells.slice(0, TITLE_TOKENS).map((cell) => cell.text).join(" "); // The dialog covers it.
  const intent = await chooseName("intent", `The intent of “${text}”`, others);
  if (intent !== null) draft.chooseIntent(intent);
}

async function findLabel({ draft }) {
  const label = await chooseName("label", "Label the selection");
  if (label !== null) draft.label(label);
}

async function giveName(kind, title, replacing) {
  const name = await ask({ title, text: replacing ?? "", hint: "One word, with no spaces." });
  if (!name || name === replacing) return;
  const place = replacing === null ? null : namesOf(kind).indexOf(replacing);
  async function send() {
    setScheme(await call("label", { name, replacing, intent: kind === "intent" }));
    report();
  }
  // The first request may have been carried out, and then a second would be refused.
  async function sendUnlessDone() {
    setScheme(await call("progress"));
    const found = namesOf(kind).indexOf(name.normalize());
    if (place === null ? found >= 0 : found === place) report();
    else await send();
  }
  const report = () => say(replacing ? `${replacing} is now ${name}, in every answer.` : `Added ${name}.`);
  await step(send, sendUnlessDone);
}

async function rename(kind) {
  const place = await chooseName(kind, `Rename which ${kind}?`);
  if (place !== null) await giveName(kind, "Its new name", namesOf(kind)[place]);
}

async function split({ draft }) {
  const word = draft.cells[draft.cursor].text;
  const starts = [...new Intl.Segmenter().segment(word)].slice(1, SPLITS_LISTED + 1);
  const rows = starts.map(({ index }) => {
    const pieces = [word.slice(0, index), word.slice(index)];
    return { value: pieces.join(" "), shown: element("bdi", {}, pieces.join(" | ")) };
  });
  const hint = "Type a space at each split, or choose one.";
  const text = await ask({ title: "Split the token", text: word, rows, hint });
  if (text === null || text === word) return;
  const pieces = text.split(/\s+/);
  if (pieces.join("") === word.replace(/\s/g, "")) draft.split(pieces);
  else say("Splitting can only add spaces: the text itself stays as it is.", true);
}

function merge({ draft }) {
  if (!draft.merge()) say("There is no later token to merge this one with.", true);
}

async function correctEarlier(session) {
  async function search(text, skippedOnly) {
    const reply = await call("history", { search: text, state: skippedOnly ? "skipped" : null });
    setScheme(reply);
    const rows = reply.items.map((item) => ({ value: item, shown: summaryOf(item) }));
    return { rows, hint: `Showing ${rows.length} of ${reply.found}.` };
  }
  const title = "Earlier answers: type a word or a label to search";
  const item = await ask({ title, search, filter: "Only skipped sentences" });
  if (item) session.open(item);
}

async function save(session) {
  if (!session.draft) return session.advance();
  if (scheme.intents.length && session.draft.intent === null) return say("This sentence still needs an intent. Choose one, or find it with I.", true);
  const missing = session.draft.firstMissing();
  if (missing < 0) return session.save("labelled");
  session.draft.moveTo(missing);
  say("This token still needs a tag.", true);
}

async function leaveCorrection(session) {
  if (session.draft?.isCorrection) await session.leave();
}

function skip(session) {
  return session.draft.isCorrection ? session.leave() : session.save("skipped");
}

function move(by) {
  return ({ draft }, event) => {
    const forward = byId("sentence").dir === "rtl" ? -by : by;
    draft.moveTo(draft.cursor + forward, event.shiftKey);
  };
}

export function pause(session, paused) {
  byId("paused").hidden = !paused;
  session.stopwatch.hold("paused", paused);
}

const hasLabels = () => !intentsAlone();
const hasIntents = () => scheme.intents.length > 0;
const onlyIf = (when, ...commands) => commands.map((command) => ({ ...command, when }));

/** Whether this project has a use for the command. */
export const applies = ({ when }) => when?.() ?? true;

/**
 * `keys` are in lower case. `always` works with no sentence; `untimed` stops the stopwatch.
 * A command with a `kind` is guarded against slips, and takes the place of one that got no reply.
 * `again` names the button that repeats it after no reply.
 */
export const COMMANDS = [
  { keys: ["enter"], shown: "Enter", button: "Save", help: "Save, and go to the next sentence", run: save, kind: "answer", again: "Save again", always: true },
  { keys: ["s"], shown: "S", button: "Skip", help: "Skip this sentence", run: skip, kind: "answer", again: "Skip again" },
  { keys: ["u"], shown: "U", button: "Undo", help: "Undo an edit, then the last save or skip", run: (session) => session.undo(), kind: "undo", again: "Undo again", always: true },
  { keys: [], shown: "1 … 9", help: "Choose one of the intents on show", when: intentsAlone },
  { keys: ["i"], shown: "I", button: "Find intent", help: "Choose any intent, by typing parts of its name", run: findIntent, when: hasIntents },
  ...onlyIf(
    hasLabels,
    { keys: ["arrowleft"], shown: "← →", help: "Move; with Shift, select several tokens", run: move(-1) },
    { keys: ["arrowright"], run: move(1) },
    { keys: ["home"], run: ({ draft }, event) => draft.moveTo(0, event.shiftKey) },
    { keys: ["end"], run: ({ draft }, event) => draft.moveTo(Infinity, event.shiftKey) },
    { keys: ["arrowdown", " "], shown: "↓", button: "Next doubt", help: "Go to the next doubtful token", run: ({ draft }) => draft.jump(1) },
    { keys: ["arrowup"], shown: "↑", button: "Previous doubt", help: "Go to the previous one", run: ({ draft }) => draft.jump(-1) },
    { keys: [], shown: "1 … 9", help: "Give the selection one of the first nine labels" },
    { keys: ["l", "/"], shown: "L", button: "Find label", help: "Give it any label, by typing the name's start", run: findLabel },
    { keys: ["0", "backspace", "delete"], shown: "0", button: "Clear", help: "Take the label off", run: ({ draft }) => draft.clear() },
    { keys: ["w"], shown: "W", button: "Vouch for all", help: "Vouch for the whole sentence, faded tokens too", run: ({ draft }) => draft.confirmAll() },
    { keys: ["x"], shown: "X", button: "Split", help: "Split the token", run: split },
    { keys: ["m"], shown: "M", button: "Merge", help: "Merge the selection, or the token and the next", run: merge },
  ),
  { keys: ["e"], shown: "E", button: "Earlier answers", help: "Find and correct an earlier answer", run: correctEarlier, always: true, untimed: true },
  { keys: ["escape"], shown: "Esc", help: "Leave a correction, or give up on what got no reply", run: leaveCorrection, kind: "leave", always: true },
  { keys: ["a"], shown: "A", button: "Add label", help: "Add a label", run: () => giveName("label", "The new label", null), always: true, untimed: true, when: hasLabels },
  { keys: ["r"], shown: "R", button: "Rename label", help: "Rename a label", run: () => rename("label"), always: true, untimed: true, when: hasLabels },
  { keys: ["n"], shown: "N", button: "New intent", help: "Add an intent", run: () => giveName("intent", "The new intent", null), always: true, untimed: true, when: hasIntents },
  { keys: ["c"], shown: "C", button: "Rename intent", help: "Change an intent's name", run: () => rename("intent"), always: true, untimed: true, when: hasIntents },
  { keys: ["p"], shown: "P", button: "Pause", help: "Pause the stopwatch; hiding the tab does too", run: (session) => pause(session, true) },
  { keys: ["?"], shown: "?", button: "Keys", help: "Show these keys", run: showHelp, always: true, untimed: true },
];

function showHelp() {
  const rows = COMMANDS.filter((one) => one.help && applies(one)).flatMap(({ shown, help }) => [
    element("dt", {}, element("kbd", {}, shown)),
    element("dd", {}, help),
  ]);
  byId("help-keys").replaceChildren(...rows);
  byId("help").showModal();
  return new Promise((resolve) => (byId("help").onclose = resolve));
}
