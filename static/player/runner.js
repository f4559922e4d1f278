/** Runs a phase's trials in order, and carries them through interruptions. */

/** @import { Cause } from "./attention.js" */
/** @import { Detail, PlannedTrial } from "./protocol.js" */
/** @import { Run } from "./run.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Page } from "./view.js" */

import {
  coloursAltered,
  enterFullScreen,
  fits,
  Interruption,
  watchAttention,
  windowSize,
} from "./attention.js";
import { element, find } from "./dom.js";
import { Trial } from "./trial.js";
import { childOf } from "./waiting.js";

// Time to bring a hand from the mouse to the keys, and to measure the frame rate.
const LEAD_IN_MS = 1000;

/**
 * @typedef {object} Manner How a phase wants its trials run.
 * @property {boolean} selfPaced Its trials wait for the person, and so need no lead-in.
 * @property {() => Promise<void> | undefined} prepare Its checks, made again after an interruption.
 * @property {(() => HTMLElement) | undefined} legend The response keys, to be kept in sight.
 */

/** @typedef {(planned: any, trial: Trial) => Promise<void>} PlayTrial */

export class Runner {
  /** @type {number | null} */
  #number = null;
  #gap_ms = 0;
  #underWay = false;
  #run;
  #stage;

  /**
   * @param {Run} run
   * @param {Stage} stage
   */
  constructor(run, stage) {
    this.#run = run;
    this.#stage = stage;
  }

  /**
   * @param {string} kind
   * @param {Detail} [detail]
   */
  log(kind, detail) {
    this.#run.outbox.log(kind, detail, this.#number);
  }

  /**
   * @param {PlannedTrial[]} trials
   * @param {PlayTrial} play
   * @param {Manner} manner
   */
  async eachTrial(trials, play, manner) {
    const { view, ledger } = this.#run;
    const left = () => trials.filter(({ trial }) => !ledger.isDone(trial));
    find("#legend").replaceChildren(manner.legend?.() ?? "");
    // One timed phase flows into the next, unless a page came between them.
    const flows = this.#underWay && (manner.selfPaced || !view.showsPage);
    if (!flows) await this.#waitUntilReady(ledger.midTask ? "interrupted" : "ready", manner);
    await this.#untilInterrupted(left(), play, !flows && !manner.selfPaced);
    while (left().length) {
      await manner.prepare();
      await this.#waitUntilReady("interrupted", manner);
      await this.#untilInterrupted(left(), play, !manner.selfPaced);
    }
    if (this.#underWay) ledger.noteBreak();
  }

  /**
   * @param {PlannedTrial[]} trials
   * @param {PlayTrial} play
   * @param {boolean} leadIn
   */
  async #untilInterrupted(trials, play, leadIn) {
    const stretch = childOf(this.#run.view.signal);
    const { signal } = stretch;
    /** @param {Cause} cause */
    const report = (cause) => this.#interrupt(cause, stretch);
    watchAttention(this.#run.script.stimuli, report, signal);
    try {
      if (leadIn) await this.#stage.play([{ screen: "blank", ms: LEAD_IN_MS }], signal)[0].over;
      for (const planned of trials) await this.#attempt(planned, play, report, signal);
    } catch (error) {
      if (!(error instanceof Interruption)) throw error;
    } finally {
      stretch.abort();
    }
  }

  /**
   * @param {PlannedTrial} planned
   * @param {PlayTrial} play
   * @param {(cause: Cause) => void} report
   * @param {AbortSignal} stretch
   */
  async #attempt(planned, play, report, stretch) {
    stretch.throwIfAborted();
    const { ledger } = this.#run;
    const life = childOf(stretch);
    const number = (this.#number = planned.trial);
    document.body.dataset.trial = String(number);
    const parts = { number, gap_ms: this.#gap_ms, ledger, stage: this.#stage, report };
    this.#gap_ms = 0;
    try {
      await play(planned, new Trial({ ...parts, signal: life.signal }));
    } finally {
      life.abort();
    }
    if (!ledger.isDone(number)) throw new Error(`Trial ${number} ended without a record.`);
  }

  /**
   * Does all that must last at once, since the page may be closing.
   * @param {Cause} cause
   * @param {AbortController} stretch What to stop.
   */
  #interrupt(cause, stretch) {
    this.log(cause, windowSize());
    this.#run.ledger.sendDraft();
    this.#stage.stop();
    this.#underWay = false;
    stretch.abort(new Interruption(cause));
  }

  /**
   * @param {"ready" | "interrupted"} key The text that says why the task is waiting.
   * @param {Manner} manner
   */
  async #waitUntilReady(key, { legend }) {
    const { view, ledger, setup } = this.#run;
    const { full_screen } = setup.device;
    const more = [
      ...(full_screen && document.fullscreenEnabled ? view.prose("ready_full_screen") : []),
      ...(key === "ready" ? view.prose("ready_withdraw") : []),
      ...(legend ? [element("p", {}, view.text("ready_keys")), legend()] : []),
    ];
    const label = view.text(key === "ready" ? "ready_button" : "continue");
    /** @type {Page | undefined} */
    let page = view.page(key, more);
    for (; page; page = this.#obstacle()) {
      await view.ask({ ...page, actions: { continue: label } });
      this.#stage.play([{ screen: "blank", ms: 0 }], view.signal);
      if (full_screen) await enterFullScreen();
    }
    this.#gap_ms = ledger.idle_ms;
    this.#underWay = true;
    const state = { gap_ms: this.#gap_ms, full_screen: Boolean(document.fullscreenElement) };
    this.log("task_started", { ...windowSize(), ...state });
  }

  /** A page about whatever would keep the stimuli from looking as designed. */
  #obstacle() {
    const { view, script } = this.#run;
    const { stimuli } = script;
    if (coloursAltered(stimuli)) {
      this.log("colours_altered", windowSize());
      return view.page("colours");
    }
    if (fits(stimuli)) return undefined;
    const needed = { needed_width: stimuli.width_px, needed_height: stimuli.height_px };
    return view.page("resize", [], { ...needed, width: innerWidth, height: innerHeight });
  }
}
