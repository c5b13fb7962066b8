const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** "rtl", "ltr", or null for a token with no letters. */
function directionOf(token) {
  const letter = token.match(/\p{L}/u);
  return letter && (RIGHT_TO_LEFT.test(letter[0]) ? "rtl" : "ltr");
}

/** The direction of most of the words, or on a tie that of the first. */
export function mainDirection(tokens) {
  const directions = tokens.map(directionOf).filter(Boolean);
  const lead = 2 * directions.filter((one) => one === "rtl").length - directions.length;
  return lead > 0 ? "rtl" : lead < 0 ? "ltr" : (directions[0] ?? "ltr");
}

/**
 * Runs of tokens, each with its direction. Browsers order boxes without looking at the text in
 * them, so "New York" in an Arabic sentence needs a left-to-right run of its own.
 */
export function runsOf(tokens) {
  const main = mainDirection(tokens);
  const own = tokens.map(directionOf);
  const runs = [];
  tokens.forEach((token, index) => {
    const before = runs.at(-1)?.direction ?? main;
    const after = own.slice(index).find(Boolean) ?? main;
    const staysInRun = before === after || /\p{N}/u.test(token);
    const direction = own[index] ?? (staysInRun ? before : main);
    if (direction !== runs.at(-1)?.direction) runs.push({ direction, indices: [] });
    runs.at(-1).indices.push(index);
  });
  return runs;
}
