import { byId, element } from "./dom.js";
import { scheme } from "./scheme.js";
import { button } from "./view.js";

const ALL_SHOWN = 9;

/** The intents with a button: all of a few, in a fixed order, or else the model's likeliest. */
export function shortlist(draft) {
  if (scheme.intents.length <= ALL_SHOWN) return [...scheme.intents.keys()];
  const likeliest = draft.item.likeliest_intents ?? [];
  return [...new Set([...likeliest, draft.item.intent, draft.intent])].filter((one) => one !== null);
}

function noteOn(draft) {
  if (draft.intent === null) return "not chosen yet";
  const name = element("bdi", { className: "name" }, scheme.intents[draft.intent]);
  if (draft.isCorrection || draft.intentChosen) return name;
  name.classList.toggle("doubted", draft.doubtsIntent);
  return element("span", {}, name, draft.doubtsIntent ? " (suggested, in doubt)" : " (suggested)");
}

let buttonsShown = "";

export function showIntents(draft, choose) {
  byId("intents").hidden = !draft || !scheme.intents.length;
  if (byId("intents").hidden) return;
  byId("intent").replaceChildren("Intent: ", noteOn(draft));
  const [intents, keyed] = [shortlist(draft), !scheme.labels.length];
  // Buttons that stay the same are kept, so that one with the focus keeps it.
  const wanted = JSON.stringify([intents, keyed, scheme.intents]);
  if (wanted !== buttonsShown) {
    const buttonFor = (intent, at) => button(keyed ? `${at + 1}` : "", scheme.intents[intent], (event) => choose(intent, event));
    byId("intent-choices").replaceChildren(...intents.map(buttonFor));
    buttonsShown = wanted;
  }
  [...byId("intent-choices").children].forEach((one, at) => (one.ariaPressed = intents[at] === draft.intent));
}
