import { CONFLICT, call } from "./api.js";
import { say } from "./dom.js";
import { Draft } from "./draft.js";
import { setScheme } from "./scheme.js";
import { Stopwatch } from "./stopwatch.js";
import { showProgress } from "./view.js";

/** This tab's work: the sentence on show, its time, and the saves that can be undone. */
export class Session {
  draft = null;
  reason = "";
  stopwatch = new Stopwatch();
  #tab = (sessionStorage.tab ??= crypto.randomUUID());
  #saves = [];
  #revisions = new Map();
  #interrupted = null;

  /** Shows the sentence that a correction or an undo interrupted, or else a new one. */
  async advance() {
    this.draft = null;
    if (this.#interrupted) {
      this.#show(this.#interrupted.draft, this.#interrupted.seconds);
      this.#interrupted = null;
    } else {
      const reply = await call("next", { tab: this.#tab });
      setScheme(reply);
      this.reason = reply.reason;
      if (reply.item) this.open(reply.item);
    }
    call("progress").then(showProgress, () => {}); // The next save reports a lost server.
  }

  open(item) {
    this.#revisions.set(item.sentence, item.revision);
    this.#interruptWith(new Draft(item));
  }

  async save(state) {
    const draft = this.draft;
    try {
      await this.#send(draft.item, { state, seconds: this.stopwatch.seconds, ...draft.answer() });
      this.#saves.push(draft);
      say(state === "skipped" ? "Skipped." : "Saved.");
    } catch (error) {
      if (error.status !== CONFLICT) throw error;
      say(error.message, true);
    }
    await this.advance();
  }

  /** Undoes an edit or, when there is none, the last save, and shows that sentence again. */
  async undo() {
    if (this.draft?.edited) return this.draft.undo();
    const draft = this.#saves.at(-1);
    if (!draft) return say("There is nothing to undo.");
    const { state, tokens, tags, by_person } = draft.item;
    try {
      await this.#send(draft.item, { state, tokens, tags, by_person, suggested: tags, seconds: 0 });
    } catch (error) {
      if (error.status === CONFLICT) this.#saves.pop();
      throw error;
    }
    this.#interruptWith(this.#saves.pop());
    say("That answer is taken back.");
  }

  async #send({ sentence, letters }, answer) {
    const revision = this.#revisions.get(sentence);
    const reply = await call("answer", { sentence, letters, revision, ...answer });
    this.#revisions.set(sentence, reply.revision);
  }

  #interruptWith(draft) {
    if (this.draft?.item.state === "withdrawn") {
      this.#interrupted ??= { draft: this.draft, seconds: this.stopwatch.seconds };
    }
    this.#show(draft, 0);
  }

  #show(draft, seconds) {
    this.draft = draft;
    this.stopwatch.restart(seconds);
  }
}
