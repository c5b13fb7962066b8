import { NoReplyError, RequestError } from "./api.js";
import { pause } from "./commands.js";
import { byId, say } from "./dom.js";
import { Guard } from "./guard.js";

/** Runs one command at a time, drops slips, and keeps a command that got no reply to try again. */
export class Runner {
  #session;
  #render;
  #running = false;
  #failed = null;
  #guard = new Guard(() => this.#showBusy());

  constructor(session, render) {
    this.#session = session;
    this.#render = render;
  }

  /** The command that tries again what got no reply, or null. */
  get retry() {
    return this.#failed?.command ?? null;
  }

  async perform(command, event = {}) {
    const session = this.#session;
    if (this.#running || this.#guard.stops(command.kind, event)) return;
    if (!byId("paused").hidden) return this.resume(command);
    if (!(command.always || session.draft)) return;
    const before = session.draft;
    const isRetry = command === this.retry;
    let failure = null;
    this.#running = true;
    this.#guard.against([]);
    if (command.kind) this.#failed = null;
    say("");
    session.stopwatch.hold("dialog", command.untimed);
    try {
      await command.run(session, event);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (error instanceof NoReplyError) failure = error;
      else say(error.message, true);
    } finally {
      session.stopwatch.hold("dialog", false);
      this.#running = false;
      this.#remember(command, failure, isRetry);
      this.#render();
      this.#guard.against(failure ? [] : this.#slipsAfter(command, event, before, isRetry));
    }
  }

  /** Ends a pause. The press does nothing else, since the sentence was covered. */
  resume(command) {
    pause(this.#session, false);
    this.#guard.against(command?.kind ? [command.kind] : []);
  }

  #showBusy() {
    document.body.ariaBusy = String(this.#running || this.#guard.active);
    document.body.classList.toggle("guarded", this.#guard.active);
  }

  /** A failed command waits until the person edits the sentence, leaves it or gives up. */
  #remember(command, failure, isRetry) {
    const { draft } = this.#session;
    const work = JSON.stringify([draft?.item, draft?.cells, draft?.intent]);
    // Enter must go on meaning the skip or the undo, even if a search fails after it.
    const outranked = !command.kind && this.retry?.kind && work === this.#failed.work;
    if (failure && !outranked) {
      const rest = failure.retry && { run: failure.retry, again: null };
      const retry = { ...command, ...rest, always: true };
      this.#failed = { command: retry, message: failure.message, work };
    } else if (isRetry || work !== this.#failed?.work) {
      this.#failed = null;
    }
    if (this.#failed) say(this.#failed.message, true);
    byId("retry").hidden = !this.#failed;
    byId("retry").lastChild.textContent = this.retry?.again ?? "Try again";
  }

  /** The kinds of command that a second press would now turn on something it was not meant for. */
  #slipsAfter({ kind }, event, before, isRetry) {
    if (!event.type) return []; // Nothing was pressed: the page has just opened.
    const { draft } = this.#session;
    const moved = draft !== before;
    const enterWasSpent = isRetry || (this.#guard.afterEnter && kind !== "answer");
    const kinds = moved || enterWasSpent ? ["answer"] : [];
    if (kind === "undo" && (moved || !draft?.edited)) kinds.push("undo");
    return kinds;
  }
}
