/** Where timed things are shown: the page's side of the frame loop. */

/** @import { Measure, Picture, Report } from "./frames/loop.js" */
/** @import { Thread } from "./frames/thread.js" */
/** @import { Stimuli } from "./protocol.js" */

import { channels } from "./attention.js";
import { find } from "./dom.js";
import { startThread } from "./frames/thread.js";
import { abortable, Deferred } from "./waiting.js";

/** @typedef {Picture & {screen: string, ms: number, caption?: Node[]}} Step */

/**
 * @typedef {object} Handle
 * @property {Promise<number>} started The time of its first frame, on the clock of key events.
 * @property {Promise<void>} over Its last frame has come.
 * @property {Promise<Measure>} ended The next step has replaced it.
 */

/**
 * @typedef {object} Pending
 * @property {Step} step
 * @property {Deferred<number>} started
 * @property {Deferred<void>} over
 * @property {Deferred<Measure>} ended
 */

/**
 * Black or white, whichever stands out more.
 * @param {string} background As #rrggbb.
 */
function inkOn(background) {
  const [red, green, blue] = channels(background);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 117 ? "#000000" : "#ffffff";
}

export class Stage {
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #lastId = 0;
  /** @type {Thread | undefined} */
  #thread;
  #canvas = /** @type {HTMLCanvasElement} */ (find("#stage canvas"));

  /**
   * @param {Stimuli} stimuli
   * @returns {Promise<string>} The thread that the frame loop runs on.
   */
  async open({ width_px, height_px, background }) {
    const [canvas, pixel_ratio, ink] = [this.#canvas, devicePixelRatio, inkOn(background)];
    canvas.width = Math.round(width_px * pixel_ratio);
    canvas.height = Math.round(height_px * pixel_ratio);
    Object.assign(canvas.style, { width: `${width_px}px`, height: `${height_px}px` });
    document.body.style.setProperty("--stimulus-background", background);
    document.body.style.setProperty("--stage-ink", ink);
    const surface = { canvas, background, ink, pixel_ratio };
    this.#thread = await startThread(surface, (report) => this.#hear(report));
    return this.#thread.name;
  }

  get width_px() {
    return this.#canvas.offsetWidth;
  }

  /**
   * @param {string} url
   * @param {ImageBitmap} bitmap
   */
  addImage(url, bitmap) {
    this.#thread?.send({ type: "image", url, bitmap });
  }

  /**
   * Queues the steps together, so that a busy page cannot come between them.
   * @param {Step[]} steps
   * @param {AbortSignal} signal Rejects the handles' promises.
   * @returns {Handle[]}
   */
  play(steps, signal) {
    signal.throwIfAborted();
    if (document.body.dataset.view !== "stage") {
      find("#page").replaceChildren();
      find("#caption").replaceChildren();
      Object.assign(document.body.dataset, { view: "stage", screen: "blank" });
    }
    const queued = steps.map((step) => {
      /** @type {Pending} */
      const pending = {
        step,
        started: new Deferred(),
        over: new Deferred(),
        ended: new Deferred(),
      };
      this.#pending.set(++this.#lastId, pending);
      return { id: this.#lastId, ...pending };
    });
    this.#thread?.send({
      type: "play",
      steps: queued.map(({ id, step: { ms, image, fixation } }) => ({ id, ms, image, fixation })),
    });
    return queued.map(({ started, over, ended }) => ({
      started: abortable(started.promise, signal),
      over: abortable(over.promise, signal),
      ended: abortable(ended.promise, signal),
    }));
  }

  /** Drops every step, the one on show included. */
  stop() {
    this.#pending.clear();
    this.#thread?.send({ type: "stop" });
    find("#caption").replaceChildren();
  }

  /** @param {Report} report */
  #hear(report) {
    const pending = this.#pending.get(report.id);
    if (!pending) return;
    if (report.event === "started") {
      find("#caption").replaceChildren(...(pending.step.caption ?? []));
      if (document.body.dataset.view === "stage")
        document.body.dataset.screen = pending.step.screen;
      pending.started.resolve(report.at_ms);
    } else if (report.event === "over") {
      pending.over.resolve();
    } else {
      pending.ended.resolve(report.measure);
      this.#pending.delete(report.id);
    }
  }
}
