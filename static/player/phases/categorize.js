/** The timed trial: a brief stimulus, a mask, a key press, and perhaps feedback. */

/** @import { Press } from "../keys.js" */
/** @import { Fields, PlannedTrial } from "../protocol.js" */
/** @import { Handle } from "../stage.js" */
/** @import { PhaseContext, Trial } from "../task.js" */

import { ClosedLoop } from "../categorize/closed-loop.js";
import {
  feedbackCaption,
  invalidKeyCaption,
  present,
  rounded,
  timeoutCaption,
  warningCaption,
} from "../categorize/screens.js";
import { Warnings } from "../categorize/warnings.js";
import { keyLegend, listenForKeys, responseKey } from "../keys.js";
import { checkKeys } from "../pages/key-check.js";
import { checkVolume } from "../pages/volume.js";
import { isSound, soundWorks } from "../sound.js";
import { childOf, sleep } from "../waiting.js";

// Words that ran straight into a stimulus would mask it.
const LEAST_BLANK_AFTER_MESSAGE_MS = 100;

/** @typedef {PlannedTrial & {stimulus: string, feedback_code: string | null}} Planned */

/**
 * @typedef {object} Categorize
 * @property {string} kind
 * @property {string} instructions
 * @property {number} stimulus_ms
 * @property {number} deadline_ms
 * @property {number} feedback_ms
 * @property {number} message_ms
 * @property {number} blank_ms
 * @property {number} blank_without_feedback_ms
 * @property {{min_blocks: number, max_blocks: number} | null} adaptive
 * @property {Planned[]} trials
 */

/** @typedef {PhaseContext<Categorize>} Context */
/** @typedef {(more: Partial<Fields>) => Fields} Note */

/** @param {Context} context */
export function legend({ script, storage }) {
  return keyLegend(script.keys, storage);
}

/** @param {Context} context */
export async function prepare(context) {
  await checkKeys(context);
  if (context.phase.trials.some(({ stimulus }) => isSound(stimulus))) await checkVolume(context);
}

/** @param {Context} context */
export async function run(context) {
  const warnings = new Warnings(context.script.warnings, context.storage);
  const loop = new ClosedLoop(context);
  await context.eachTrial(async (planned, trial) => {
    await warnIfOwed(context, warnings, trial); // one that an interruption put off
    loop.stopAsking();
    const taught = loop.withdrawn ? null : planned.feedback_code;
    const note = recordKeeper(planned.trial, trial, warnings);
    let blank;
    try {
      const response = await collectResponse(context, planned.stimulus, trial, note);
      blank = await followUp(context, response, taught, trial, note);
    } finally {
      loop.askAfter(planned.trial);
    }
    await blank.over;
    await warnIfOwed(context, warnings, trial);
  });
  loop.stopAsking();
}

/**
 * A function that adds to the trial's record, which is drafted each time in case it is cut off.
 * @param {number} number
 * @param {Trial} trial
 * @param {Warnings} warnings
 * @returns {Note}
 */
function recordKeeper(number, trial, warnings) {
  /** @type {Fields} */
  const fields = { outcome: "timeout", rt_ms: null, key: null, code: null, feedback_shown: false };
  return (more) => {
    Object.assign(fields, more);
    fields.warned = warnings.count(number, fields);
    trial.draft(fields);
    return fields;
  };
}

/**
 * Presents the stimulus and waits for a key. Without one, it shows the timeout message too.
 * @param {Context} context
 * @param {string} stimulus
 * @param {Trial} trial
 * @param {Note} note
 * @returns {Promise<Fields>}
 */
async function collectResponse(context, stimulus, trial, note) {
  const { phase, script, stage } = context;
  const listening = childOf(trial.signal);
  const keys = listenForKeys(listening.signal);
  // Before the draft, so that a sound that could not be heard does not use up its trial.
  if (isSound(stimulus) && !soundWorks()) trial.interrupt("sound_stopped");
  note({});
  const presentation = present(context, stimulus, trial);
  const onset_ms = await presentation.onset_ms;
  const measured = trial.wait(presentation.measured.then(note));

  /** @param {Press} press */
  function judge({ key, code, at_ms, trusted }) {
    const rt_ms = rounded(at_ms - onset_ms);
    if (rt_ms > phase.deadline_ms) return new Promise(() => {}); // too late to count
    const valid = responseKey(code, script.keys);
    return note({ outcome: valid ? "answered" : "invalid_key", key, code, rt_ms, trusted });
  }
  const response = trial.wait(keys.next(onset_ms).then(judge));
  const deadline = sleep(onset_ms + phase.deadline_ms - performance.now());
  await Promise.race([response, deadline]);
  if ((await measured).outcome === "timeout") {
    const caption = timeoutCaption(context);
    const [message] = trial.play([{ screen: "timeout", ms: phase.message_ms, caption }]);
    // A key that was pressed in time can reach a busy page after the deadline. It stands.
    if (await Promise.race([response, message.over])) stage.stop();
  }
  listening.abort();
  return note({});
}

/**
 * Saves the record, and queues feedback or a message and then the blank.
 * @param {Context} context
 * @param {Fields} response
 * @param {string | null} taught The key that feedback is to name, if any is due.
 * @param {Trial} trial
 * @param {Note} note
 * @returns {Promise<Handle>} The blank.
 */
async function followUp(context, response, taught, trial, note) {
  const { feedback_ms, message_ms, blank_ms, blank_without_feedback_ms } = context.phase;
  const pause_ms = taught ? feedback_ms + blank_ms : blank_without_feedback_ms;
  if (response.outcome === "answered" && taught) {
    const correct = responseKey(response.code, context.script.keys) === taught;
    const caption = feedbackCaption(context, taught, correct);
    const [feedback, blank] = trial.play([
      { screen: "feedback", ms: feedback_ms, caption },
      { screen: "blank", ms: blank_ms },
    ]);
    await feedback.started;
    trial.save(note({ feedback_shown: true }));
    return blank;
  }
  trial.save(response);
  if (response.outcome === "answered") return trial.play([{ screen: "blank", ms: pause_ms }])[0];
  if (response.outcome === "invalid_key") {
    const caption = invalidKeyCaption(context);
    trial.play([{ screen: "invalid-key", ms: message_ms, caption }]);
  }
  const rest_ms = Math.max(pause_ms - message_ms, LEAST_BLANK_AFTER_MESSAGE_MS);
  return trial.play([{ screen: "blank", ms: rest_ms }])[0];
}

/**
 * @param {Context} context
 * @param {Warnings} warnings
 * @param {Trial} trial
 */
async function warnIfOwed(context, warnings, trial) {
  if (!warnings.owed) return;
  const caption = warningCaption(context);
  const [warning, blank] = trial.play([
    { screen: "warning", ms: context.script.warnings.warning_ms, caption },
    { screen: "blank", ms: Math.max(context.phase.blank_ms, LEAST_BLANK_AFTER_MESSAGE_MS) },
  ]);
  await warning.over;
  warnings.noteShown();
  await blank.over;
}
