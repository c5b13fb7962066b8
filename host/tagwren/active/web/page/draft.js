import { OUTSIDE, UNLABELLED, continues, isInside, labelOf, scheme, tagOf } from "./scheme.js";

const LOW_CONFIDENCE = 0.9;

/** The sentence being labelled: its cells (one per token), the selection, and the edits to undo. */
export class Draft {
  #undoStack = [];
  intentChosen = false;

  constructor(item) {
    this.item = item;
    this.intent = item.intent;
    this.hasSuggestions = item.tags.some((tag) => tag !== UNLABELLED);
    const partial = item.by_person.includes(false);
    this.isCorrection = item.state !== "withdrawn";
    this.cells = item.tokens.map((text, index) => {
      const suggested = item.tags[index];
      const own = item.by_person[index] || !this.hasSuggestions;
      const doubtful = !this.isCorrection && this.hasSuggestions && (partial ? own : item.confidence[index] <= LOW_CONFIDENCE);
      const tag = scheme.spans && !this.hasSuggestions ? OUTSIDE : suggested;
      return { text, tag, suggested, own, doubtful };
    });
    this.moveTo(Math.max(0, this.cells.findIndex((cell) => cell.doubtful)));
  }

  get tags() {
    return this.cells.map((cell) => cell.tag);
  }

  get doubtsIntent() {
    return this.item.intent_confidence <= LOW_CONFIDENCE;
  }

  get edited() {
    return this.#undoStack.length > 0;
  }

  /** The first and last tokens selected. */
  get range() {
    return [Math.min(this.anchor, this.cursor), Math.max(this.anchor, this.cursor)];
  }

  moveTo(index, extending = false) {
    this.cursor = Math.max(0, Math.min(index, this.cells.length - 1));
    if (!extending) this.anchor = this.cursor;
  }

  /** Goes round to the next token, in the direction of `step`, that is doubtful or lacks a tag. */
  jump(step) {
    const count = this.cells.length;
    for (let distance = 1; distance <= count; distance++) {
      const index = (this.cursor + step * distance + count) % count;
      const cell = this.cells[index];
      if (cell.doubtful || (cell.own && cell.tag === UNLABELLED)) return this.moveTo(index);
    }
  }

  /** The first token that the answer needs a tag for, or -1. */
  firstMissing() {
    return this.cells.findIndex((cell) => cell.own && cell.tag === UNLABELLED);
  }

  /** Labels the selection. On one token of a span of another type, it retypes the whole span. */
  label(label) {
    const retyping = labelOf(this.cells[this.cursor].tag) !== label;
    const [first, last] = retyping ? this.#wholeSpan() : this.range;
    this.#set(first, last, (index) => tagOf(label, index === first));
    // Several tokens are one whole span. One token may be the confirmed start of a longer one.
    if (first < last && continues(this.tags, last + 1)) this.cells[last + 1].tag = tagOf(label, true);
    const next = this.cells.findIndex((cell, index) => index > last && cell.doubtful);
    this.moveTo(scheme.spans || next < 0 ? last + 1 : next);
  }

  chooseIntent(intent) {
    this.#pushUndo();
    Object.assign(this, { intent, intentChosen: true });
  }

  clear() {
    this.#set(...this.#wholeSpan(), () => (scheme.spans ? OUTSIDE : UNLABELLED));
  }

  confirmAll() {
    this.#pushUndo();
    for (const cell of this.cells) {
      cell.own = true;
      if (scheme.spans && cell.tag === UNLABELLED) cell.tag = OUTSIDE;
    }
    this.#repairSpans();
  }

  split(pieces) {
    this.#pushUndo();
    const cell = this.cells[this.cursor];
    const label = labelOf(cell.tag);
    const later = label < 0 ? cell.tag : tagOf(label, false);
    const made = pieces.map((text, index) => ({
      ...cell, text, tag: index ? later : cell.tag, own: true, doubtful: true,
    }));
    this.cells.splice(this.cursor, 1, ...made);
    this.moveTo(this.cursor);
  }

  /** Joins the selected tokens, or one token and the next. Returns whether there were two. */
  merge() {
    const [first, end] = this.range;
    const joined = this.cells.slice(first, Math.max(end, first + 1) + 1);
    if (joined.length < 2) return false;
    this.#pushUndo();
    const text = joined.map((cell) => cell.text).join("").replace(/\s/g, "");
    // The label that is kept is one that the person settled, or else the first.
    const labelled = joined.filter((cell) => labelOf(cell.tag) >= 0);
    const { tag } = labelled.find((cell) => cell.own && !cell.doubtful) ?? labelled[0] ?? joined[0];
    const kept = joined.find((cell) => labelOf(cell.tag) === labelOf(tag));
    this.cells.splice(first, joined.length, { ...kept, text, own: true, doubtful: true });
    this.#repairSpans();
    this.moveTo(first);
    return true;
  }

  undo() {
    Object.assign(this, this.#undoStack.pop());
  }

  answer() {
    this.#repairSpans();
    return {
      tokens: this.cells.map((cell) => cell.text),
      tags: this.tags,
      by_person: this.cells.map((cell) => cell.own),
      suggested: this.cells.map((cell) => cell.suggested),
      predicted_seconds: this.item.predicted_seconds ?? null,
      intent: this.intent,
      suggested_intent: this.item.intent,
    };
  }

  #wholeSpan() {
    let [first, last] = this.range;
    const tags = this.tags;
    if (first === last) {
      while (continues(tags, first)) first--;
      while (continues(tags, last + 1)) last++;
    }
    return [first, last];
  }

  #set(first, last, tagAt) {
    this.#pushUndo();
    for (let index = first; index <= last; index++) {
      Object.assign(this.cells[index], { tag: tagAt(index), own: true, doubtful: false });
    }
    this.#repairSpans();
  }

  /** An I- tag that no longer continues a span becomes B-. */
  #repairSpans() {
    const tags = this.tags;
    this.cells.forEach((cell, index) => {
      if (isInside(cell.tag) && tags[index - 1] !== UNLABELLED && !continues(tags, index)) cell.tag--;
    });
  }

  #pushUndo() {
    const { cells, cursor, anchor, intent, intentChosen } = this;
    this.#undoStack.push(structuredClone({ cells, cursor, anchor, intent, intentChosen }));
  }
}
