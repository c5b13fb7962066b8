/** Times one sentence. It runs only while nothing holds it: a hidden tab, a pause, a dialog. */
export class Stopwatch {
  #holds = new Set();
  #elapsed = 0;
  #since = performance.now();

  get seconds() {
    const running = this.#holds.size ? 0 : performance.now() - this.#since;
    return Math.round(this.#elapsed + running) / 1000;
  }

  restart(seconds = 0) {
    this.#elapsed = seconds * 1000;
    this.#since = performance.now();
  }

  hold(reason, held) {
    this.restart(this.seconds);
    if (held) this.#holds.add(reason);
    else this.#holds.delete(reason);
  }
}
