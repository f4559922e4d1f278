/** The volume check: the person counts beeps that are as loud as the study's sounds. */

/** @import { PhaseContext } from "../task.js" */

import { actionButton, element } from "../dom.js";
import { audio, noteHeard, playSound, resetAudio, soundWorks } from "../sound.js";
import { abortable, childOf, Deferred } from "../waiting.js";

const COUNTS = [2, 3, 4, 5];
const BEEP_HZ = 660;
const BEEP_S = 0.25;
const PERIOD_S = 0.45;

/** @param {AudioBuffer} buffer */
function rootMeanSquare(buffer) {
  const samples = buffer.getChannelData(0);
  return Math.sqrt(samples.reduce((sum, sample) => sum + sample ** 2, 0) / samples.length);
}

/**
 * @param {number} count
 * @param {number} amplitude
 */
function beeps(count, amplitude) {
  const { sampleRate } = audio();
  const samples = Float32Array.from({ length: count * PERIOD_S * sampleRate }, (_, index) => {
    const time_s = (index / sampleRate) % PERIOD_S;
    const ramp = Math.max(0, Math.min(1, time_s / 0.02, (BEEP_S - time_s) / 0.02));
    return amplitude * ramp * Math.sin(2 * Math.PI * BEEP_HZ * time_s);
  });
  const buffer = new AudioBuffer({ length: samples.length, sampleRate });
  buffer.copyToChannel(samples, 0);
  return buffer;
}

/**
 * Checks the volume at each page load, as nothing plays before a click, and if the sound stops.
 * @param {PhaseContext<any>} context
 */
export async function checkVolume({ view, assets, log, midTask }) {
  if (soundWorks()) return;
  await assets.loaded();
  resetAudio();
  const amplitude = Math.SQRT2 * Math.max(...Array.from(assets.sounds.values(), rootMeanSquare));
  const play = actionButton("play", view.text("volume_play"));
  const choices = COUNTS.map((count) => actionButton(`heard-${count}`, String(count)));
  const question = element(
    "fieldset",
    { disabled: "" },
    element("legend", {}, view.text("volume_question")),
    element("div", { class: "actions" }, ...choices),
  );
  const status = element("p", { role: "status" });
  /** @type {Deferred<void>} */
  const heard = new Deferred();
  let playing = childOf(view.signal);
  let played = 0;

  play.addEventListener("click", async () => {
    await audio().resume();
    playing.abort();
    playing = childOf(view.signal);
    played = COUNTS[Math.floor(Math.random() * COUNTS.length)];
    playSound(beeps(played, Math.min(1, amplitude)), playing.signal);
    question.disabled = false;
    status.textContent = "";
  });
  choices.forEach((choice, index) =>
    choice.addEventListener("click", () => {
      log("volume_check", { played, heard: COUNTS[index] });
      if (COUNTS[index] === played) return heard.resolve();
      status.textContent = view.text("volume_wrong");
      play.focus();
      question.disabled = true;
    }),
  );
  const page = view.page("volume", [element("div", { class: "actions" }, play), question, status]);
  if (midTask()) page.content.unshift(...view.prose("volume_again"));
  view.show(page);
  await abortable(heard.promise, view.signal);
  playing.abort();
  noteHeard();
}
