/** Warnings for lapses. The server applies the same rule to the stored trials. */

/** @import { Result, WarningRules } from "../protocol.js" */
/** @import { RunStorage } from "../storage.js" */

/**
 * @param {Result} result
 * @param {WarningRules} rules
 */
function isLapse({ outcome, rt_ms }, { fast_ms }) {
  return outcome !== "answered" || (rt_ms !== null && rt_ms < fast_ms);
}

/** Counts lapses through all the phases of a run, and across reloads. */
export class Warnings {
  #rules;
  #storage;

  /**
   * @param {WarningRules} rules
   * @param {Pick<RunStorage, "get" | "set">} storage
   */
  constructor(rules, storage) {
    this.#rules = rules;
    this.#storage = storage;
  }

  /** @returns {{trial: number, before: boolean[], recent: boolean[], owed: boolean}} */
  get #count() {
    return this.#storage.get("lapses") ?? { trial: 0, before: [], recent: [], owed: false };
  }

  /** Whether the last trial brought a warning that has not been shown in full. */
  get owed() {
    return this.#count.owed;
  }

  /**
   * Counts a trial, in place of any earlier result of the same trial.
   * @param {number} trial
   * @param {Result} result
   * @returns {boolean} Whether it brings a warning.
   */
  count(trial, result) {
    const last = this.#count;
    const before = last.trial === trial ? last.before : last.recent;
    const recent = [...before, isLapse(result, this.#rules)].slice(-this.#rules.window_trials);
    const owed = recent.filter(Boolean).length > this.#rules.max_lapses;
    this.#storage.set("lapses", { trial, before, recent: owed ? [] : recent, owed });
    return owed;
  }

  noteShown() {
    this.#storage.set("lapses", { ...this.#count, owed: false });
  }
}
