// Tags are numbers. For spans, 0 is outside, and label n has the tags 2n + 1 (B) and 2n + 2 (I).
export const UNLABELLED = -1;
export const OUTSIDE = 0;

export const scheme = { labels: [], spans: false, intents: [] };

export function setScheme({ labels, spans, intents = [] }) {
  Object.assign(scheme, { labels, spans, intents });
}

export const intentsAlone = () => scheme.intents.length > 0 && scheme.labels.length === 0;

/** The position of a tag's label in the list, or -1 if it has none. */
export const labelOf = (tag) => (scheme.spans ? (tag > OUTSIDE ? (tag - 1) >> 1 : -1) : tag);

export const tagOf = (label, begins) => (scheme.spans ? 2 * label + (begins ? 1 : 2) : label);

export const isInside = (tag) => scheme.spans && tag > OUTSIDE && tag % 2 === 0;

/** Whether the token at `index` carries on the span of the one before it. */
export const continues = (tags, index) =>
  index > 0 && isInside(tags[index]) && labelOf(tags[index - 1]) === labelOf(tags[index]);

const GOLDEN_ANGLE = 137.5;

export function colour(node, label) {
  node.classList.add("coloured");
  node.style.setProperty("--hue", (205 + label * GOLDEN_ANGLE) % 360);
  return node;
}
