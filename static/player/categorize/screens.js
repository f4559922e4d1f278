/** What a categorization trial shows: its stimulus, and the words that follow it. */

/** @import { Context } from "../phases/categorize.js" */
/** @import { Trial } from "../trial.js" */

import { element } from "../dom.js";
import { keyLegend } from "../keys.js";
import { playSound, resetAudio } from "../sound.js";

/**
 * @typedef {object} Presentation
 * @property {Promise<number>} onset_ms
 * @property {Promise<Record<string, number>>} measured The record's fields, once it has ended.
 */

/**
 * Rounds to the microsecond, so that stored times carry no floating-point dust.
 * @param {number} time_ms
 */
export function rounded(time_ms) {
  return Math.round(time_ms * 1000) / 1000;
}

/**
 * Presents an image and then the mask, or a sound.
 * @param {Context} context
 * @param {string} url
 * @param {Trial} trial
 * @returns {Presentation}
 */
export function present({ phase, script, stage, assets }, url, trial) {
  const sound = assets.sounds.get(url);
  if (sound) {
    const stimulus_ms = rounded(1000 * sound.duration);
    const { onset_ms, whole } = playSound(sound, trial.signal);
    const [heard] = trial.play([
      { screen: "stimulus", fixation: true, ms: onset_ms - performance.now() + stimulus_ms },
      { screen: "mask", fixation: true, ms: 0 },
    ]);
    const measured = trial.wait(whole).then(async (isWhole) => {
      if (!isWhole) {
        resetAudio();
        trial.interrupt("sound_stopped");
      }
      await heard.ended;
      return { stimulus_ms };
    });
    return { onset_ms: Promise.resolve(onset_ms), measured: trial.wait(measured) };
  }
  const [shown] = trial.play([
    { screen: "stimulus", image: url, ms: phase.stimulus_ms },
    { screen: "mask", image: script.stimuli.mask, ms: 0 },
  ]);
  const measured = shown.ended.then(({ ms, frames, dropped_frames, frame_ms }) => ({
    stimulus_ms: rounded(ms),
    stimulus_frames: frames,
    dropped_frames,
    frame_ms: rounded(frame_ms),
    display_width_px: stage.width_px,
  }));
  return { onset_ms: shown.started, measured: trial.wait(measured) };
}

/**
 * @param {string} tone
 * @param {string} heading
 * @param {...Node} more
 */
function card(tone, heading, ...more) {
  return [element("div", { class: `notice ${tone}` }, element("strong", {}, heading), ...more)];
}

/**
 * @param {Context} context
 * @param {string} taught The key of the taught category.
 * @param {boolean} correct
 */
export function feedbackCaption({ view, script, storage }, taught, correct) {
  const verdict = correct ? "correct" : "wrong";
  const key = script.keys.filter(({ code }) => code === taught);
  const answer = element("p", {}, view.text("feedback_answer"));
  return card(verdict, view.text(`feedback_${verdict}`), answer, keyLegend(key, storage));
}

/** @param {Context} context */
export function timeoutCaption({ view }) {
  return card("plain", view.text("timeout"));
}

/** @param {Context} context */
export function invalidKeyCaption({ view, script, storage }) {
  return card("plain", view.text("invalid_key"), keyLegend(script.keys, storage));
}

/** @param {Context} context */
export function warningCaption({ view, script, storage }) {
  const keys = keyLegend(script.keys, storage);
  return card("caution", view.text("warning_heading"), ...view.prose("warning"), keys);
}
