import { CONFLICT, call, step } from "./api.js";
import { say } from "./dom.js";
import { Draft } from "./draft.js";
import { refreshProgress } from "./progress.js";
import { setScheme } from "./scheme.js";
import { Stopwatch } from "./stopwatch.js";
import { Writer } from "./writer.js";

/** This tab's work: the sentence on show, its time, and the saves that can be undone. */
export class Session {
  draft = null;
  reason = "";
  stopwatch = new Stopwatch();
  #tab = (sessionStorage.tab ??= crypto.randomUUID());
  #writer = null;
  #saves = [];
  #interrupted = [];

  /** Shows the sentence that a correction or an undo last interrupted, or else a new one. */
  async advance() {
    this.draft = null;
    if (this.#interrupted.length) {
      this.#show(this.#interrupted.pop());
    } else {
      const ask = () => call("next", { tab: this.#tab });
      const reply = await step(ask, () => this.advance());
      setScheme(reply);
      this.reason = reply.reason;
      if (reply.item) this.open(reply.item);
    }
    refreshProgress();
  }

  open(item) {
    this.#interruptWith({ draft: new Draft(item), writer: new Writer(item) });
  }

  async save(state) {
    const [draft, writer] = [this.draft, this.#writer];
    const replaced = writer.revision;
    try {
      await writer.write({ state, ...draft.answer() }, this.stopwatch.seconds);
      this.#saves.push({ draft, writer, replaced });
      say(state === "skipped" ? "Skipped." : "Saved.");
    } catch (error) {
      if (error.status !== CONFLICT) throw error;
      say(error.message, true);
    }
    this.#interrupted = this.#interrupted.filter((one) => one.draft.item.sentence !== draft.item.sentence);
    await this.advance();
  }

  /** Undoes an edit or, when there is none, the last save, and shows that sentence again. */
  async undo() {
    if (this.draft?.edited) return this.draft.undo();
    if (this.draft && this.#writer.unsure) return this.#takeBackUnconfirmed();
    if (this.draft?.isCorrection) return say("There is nothing to undo in this answer. Esc leaves it.");
    const last = this.#saves.at(-1);
    if (!last) return say("There is nothing to undo.");
    try {
      await this.#restore(last);
    } catch (error) {
      if (error.status === CONFLICT) this.#saves.pop();
      throw error;
    }
    this.#interruptWith(this.#saves.pop());
  }

  /** Leaves a correction. One that was sent and never confirmed is taken back first. */
  async leave() {
    try {
      if (this.#writer.unsure) await this.#takeBackUnconfirmed();
      say("The earlier answer stays.");
    } catch (error) {
      if (error.status !== CONFLICT) throw error;
      say(error.message, true);
    }
    await this.advance();
  }

  #takeBackUnconfirmed() {
    return this.#restore({ draft: this.draft, writer: this.#writer, replaced: this.#writer.revision });
  }

  /** Stores again what the sentence had at the revision `replaced`. */
  async #restore({ draft, writer, replaced }) {
    const { sentence, state, tokens, tags, by_person, intent } = draft.item;
    await writer.write({ state, tokens, tags, by_person, suggested: tags, intent, suggested_intent: intent }, 0);
    // If this tab's own save was replaced, it stands again, so it can be undone in its turn.
    for (const save of this.#saves) {
      if (save.draft.item.sentence === sentence && save.writer.revision === replaced) {
        save.writer.revision = writer.revision;
      }
    }
    say("That answer is taken back.");
    refreshProgress();
  }

  #interruptWith(work) {
    if (this.draft && !this.draft.isCorrection) {
      this.#interrupted.push({ draft: this.draft, writer: this.#writer, seconds: this.stopwatch.seconds });
    }
    this.#show(work);
  }

  #show({ draft, writer, seconds = 0 }) {
    this.draft = draft;
    this.#writer = writer;
    this.stopwatch.restart(seconds);
  }
}
