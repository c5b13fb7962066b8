import { COMMANDS, applies } from "./commands.js";
import { byId } from "./dom.js";
import { shortlist, showIntents } from "./intents.js";
import { followProgress } from "./progress.js";
import { Runner } from "./runner.js";
import { intentsAlone, scheme } from "./scheme.js";
import { Session } from "./session.js";
import { button, showDraft, showLabels, showNothing } from "./view.js";

const session = new Session();
const runner = new Runner(session, render);

function render() {
  document.body.classList.toggle("alone", intentsAlone());
  if (session.draft) showDraft(session.draft);
  else showNothing(session.reason ?? "");
  showLabels((label, event) => runner.perform(labelling(label), event));
  showIntents(session.draft, (intent, event) => runner.perform(choosing(intent), event));
  for (const [command, made] of actions) made.hidden = !applies(command);
  byId("leave").hidden = !session.draft?.isCorrection;
}

const labelling = (label) => ({ run: ({ draft }) => draft.label(label) });
const choosing = (intent) => ({ run: ({ draft }) => draft.chooseIntent(intent) });
const named = (key) => COMMANDS.find((one) => one.keys.includes(key) && applies(one));

function commandFor(event) {
  const pressed = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return pressed === "z" ? named("u") : null;
  if (pressed === "enter" && runner.retry) return runner.retry;
  // On a Hebrew, Arabic or French keyboard, the key's position is read as a Latin letter or digit.
  const place = event.code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
  const key = named(pressed) || /^[a-z1-9]$/.test(pressed) ? pressed : place;
  const intent = intentsAlone() && session.draft ? shortlist(session.draft)[key - 1] : undefined;
  if (intent !== undefined) return choosing(intent);
  return /^[1-9]$/.test(key) && key <= scheme.labels.length ? labelling(key - 1) : named(key);
}

/** Keys that switch to another window or control, which is no sign of being back at work. */
const isLeaving = ({ key, ctrlKey, metaKey, altKey }) => ctrlKey || metaKey || altKey || ["Shift", "Tab"].includes(key);

document.addEventListener("keydown", (event) => {
  const pressingButton = event.target.tagName === "BUTTON" && ["Enter", " "].includes(event.key);
  if (document.querySelector("dialog[open]") || pressingButton) return;
  const command = commandFor(event);
  if (command) event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  if (command) runner.perform(command, event);
  else if (!byId("paused").hidden && !isLeaving(event)) runner.resume();
});

/** A finger's events all go to where it began, so the token is found by its position. */
function select(event, extending) {
  const index = document.elementFromPoint(event.clientX, event.clientY)?.closest(".token")?.dataset.index;
  if (index === undefined || (extending && Number(index) === session.draft?.cursor)) return;
  runner.perform({ run: ({ draft }) => draft.moveTo(Number(index), extending) }, event);
}

const sentence = byId("sentence");
sentence.onpointerdown = (event) => {
  if (!event.isPrimary || event.button !== 0 || !event.target.closest(".token")) return;
  select(event, event.shiftKey);
  sentence.setPointerCapture(event.pointerId); // Drawing the selection replaces the token.
};
sentence.onpointermove = (event) => void (sentence.hasPointerCapture(event.pointerId) && select(event, true));

const buttonFor = (command) => button(command.shown, command.button, (event) => runner.perform(command, event));
const retry = button("Enter", "Try again", (event) => runner.perform(runner.retry, event));
const actions = new Map(COMMANDS.filter((one) => one.button).map((one) => [one, Object.assign(buttonFor(one), { hidden: !applies(one) })]));
for (const [{ keys }, made] of actions) byId(keys.includes("i") ? "intents" : "actions").append(made);
byId("notice").append(
  Object.assign(retry, { id: "retry", hidden: true }),
  Object.assign(buttonFor({ ...named("escape"), button: "Leave it as it was" }), { id: "leave", hidden: true }),
);
byId("paused").onclick = () => runner.resume();
byId("help-close").onclick = () => byId("help").close();

const followVisibility = () => session.stopwatch.hold("hidden", document.hidden);
document.addEventListener("visibilitychange", followVisibility);
followVisibility();
followProgress();
runner.perform({ run: () => session.advance(), always: true });
