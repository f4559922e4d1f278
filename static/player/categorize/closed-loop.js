/** The closed loop: between blocks, the server may decide that this person's feedback stops. */

/** @import { Context } from "../phases/categorize.js" */

import { childOf, sleep } from "../waiting.js";

const POLL_MS = 250;

export class ClosedLoop {
  /** @type {AbortController | null} */
  #asking = null;
  /**
   * The block that each deciding trial ends.
   * @type {Map<number, number>}
   */
  #blockEndedBy = new Map();
  #context;
  #storageKey;

  /** @param {Context} context */
  constructor(context) {
    const { trials, adaptive } = context.phase;
    this.#context = context;
    this.#storageKey = `feedback-withdrawn:${trials[0].trial}`;
    if (!adaptive) return;
    const ends = trials.filter(({ block }, index) => block !== trials[index + 1]?.block);
    for (const { trial, block } of ends.slice(adaptive.min_blocks - 1, adaptive.max_blocks - 1)) {
      this.#blockEndedBy.set(trial, block);
    }
    // A reload may have come between a block and its decision.
    const last = trials.filter(({ trial }) => context.isDone(trial)).at(-1);
    if (last) this.askAfter(last.trial);
  }

  get withdrawn() {
    return Boolean(this.#context.storage.get(this.#storageKey));
  }

  /**
   * If this trial ends a deciding block, asks in the background until `stopAsking`.
   * @param {number} trial
   */
  async askAfter(trial) {
    const block = this.#blockEndedBy.get(trial);
    if (!block || this.#asking || this.withdrawn) return;
    const { api, storage, view, log } = this.#context;
    const { signal } = (this.#asking = childOf(view.signal));
    let decision;
    while (!decision && !signal.aborted) {
      decision = (await api.attempt("decisions"))?.decisions?.[block];
      if (!decision) await sleep(POLL_MS);
    }
    if (signal.aborted) return log("decision_late", { block });
    if (decision === "withdraw") storage.set(this.#storageKey, true);
    log("decision_applied", { block, decision });
  }

  /** Stops asking, since the next trial is starting and does not wait. */
  stopAsking() {
    this.#asking?.abort();
    this.#asking = null;
  }
}
