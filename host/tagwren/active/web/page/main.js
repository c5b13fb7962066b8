import { RequestError } from "./api.js";
import { COMMANDS, pause } from "./commands.js";
import { byId, say } from "./dom.js";
import { scheme } from "./scheme.js";
import { Session } from "./session.js";
import { button, showDraft, showLabels, showNothing } from "./view.js";

const session = new Session();

function render() {
  if (session.draft) showDraft(session.draft);
  else showNothing(session.reason ?? "");
  showLabels((label) => perform(labelling(label)));
}

const labelling = (label) => ({ run: ({ draft }) => draft.label(label) });

/** Runs one command at a time, so that no key can save a sentence that was never shown. */
async function perform({ run, always, untimed }, event = {}) {
  if (document.body.ariaBusy === "true" || !(always || session.draft)) return;
  document.body.ariaBusy = "true";
  say("");
  session.stopwatch.hold("dialog", untimed);
  try {
    await run(session, event);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    say(error.message, true);
  } finally {
    session.stopwatch.hold("dialog", false);
    document.body.ariaBusy = "false";
    render();
  }
}

function commandFor(event) {
  const pressed = event.key.toLowerCase();
  const named = (key) => COMMANDS.find(({ keys }) => keys.includes(key));
  if (event.ctrlKey || event.metaKey || event.altKey) return pressed === "z" ? named("u") : null;
  // On a Hebrew, Arabic or French keyboard, the key's position is read as a Latin letter or digit.
  const place = event.code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
  const key = named(pressed) || /^[a-z1-9]$/.test(pressed) ? pressed : place;
  return /^[1-9]$/.test(key) && key <= scheme.labels.length ? labelling(key - 1) : named(key);
}

document.addEventListener("keydown", (event) => {
  const pressingButton = event.target.tagName === "BUTTON" && ["Enter", " "].includes(event.key);
  if (document.querySelector("dialog[open]") || pressingButton) return;
  if (!byId("paused").hidden) return pause(session, false);
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) perform(command, event);
});

function select(event, extending) {
  const index = event.target.closest(".token")?.dataset.index;
  if (index === undefined || (extending && Number(index) === session.draft.cursor)) return;
  perform({ run: ({ draft }) => draft.moveTo(Number(index), extending) });
}

const followVisibility = () => session.stopwatch.hold("hidden", document.hidden);

byId("sentence").onmousedown = (event) => select(event, event.shiftKey);
byId("sentence").onmousemove = (event) => void (event.buttons === 1 && select(event, true));
byId("paused").onclick = () => pause(session, false);
document.addEventListener("visibilitychange", followVisibility);
for (const command of COMMANDS.filter((one) => one.button)) {
  byId("actions").append(button(command.shown, command.button, () => perform(command)));
}
followVisibility();
perform({ run: () => session.advance(), always: true });
