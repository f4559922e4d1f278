/** One person's sitting, from the instructions to the completion code. */

/** @import { Visit } from "./main.js" */
/** @import { Ending, Platform, Script } from "./protocol.js" */

import { Refusal } from "./api.js";
import { element } from "./dom.js";
import { keyList } from "./keys.js";
import { Ledger } from "./ledger.js";
import { askQuestions, endingContent, nextStep, offerWithdrawal } from "./pages/ending.js";
import { performTask } from "./task.js";
import { whileWaiting } from "./view.js";

/** @typedef {Visit & {script: Script, ledger: Ledger}} Run */

/**
 * @param {Visit} visit
 * @param {Script} script
 * @param {boolean} returning
 */
export async function conductRun(visit, script, returning) {
  const { view, storage, outbox, setup } = visit;
  const { participant, contact, platform } = script;
  view.words.table = script.text;
  Object.assign(view.words.values, { participant, contact, keys: keyList(script.keys, storage) });
  storage.set("enrolled", true);
  outbox.flush();
  const leave = () => visit.divert((next) => withdraw(next, platform));
  // A choice made just before the page was closed still stands.
  if (storage.get("withdrawing") && script.state !== "withdrawn") return leave();
  if (returning && setup.pilot && script.version_id !== setup.version_id) return startAfresh(visit);
  if (script.state === "withdrawn") return showWithdrawn(visit, platform, script.ending);

  let { ending } = script;
  if (script.state === "active") {
    offerWithdrawal(view, `withdraw_pay_${platform}`, leave);
    const run = { ...visit, script, ledger: new Ledger(storage, outbox, script.stored) };
    if (returning) {
      outbox.log("page_reloaded");
      if (await isSomeoneElse(run)) return startAfresh(visit);
    }
    await performTask(run);
    ending = await finish(run);
  }
  offerWithdrawal(view, "withdraw_pay_finished", leave);
  if (!storage.get("debriefed")) await view.ask(view.page("debrief"));
  storage.set("debriefed", true);
  await showLastPage(visit, "done", endingContent(view, ending));
}

/**
 * A plain link cannot tell two people at one computer apart, so it asks.
 * @param {Run} run
 */
async function isSomeoneElse({ view, setup, ledger }) {
  if (!setup.anonymous) return false;
  const actions = { continue: view.text("continue"), restart: view.text("new_participant") };
  while ((await view.ask({ ...view.page("welcome_back"), actions })).action === "restart") {
    const hasBegun = ledger.isDone(1) || ledger.progressOf(1);
    if (!hasBegun || (await view.confirm("restart"))) return true;
  }
  return false;
}

/** @param {Visit} visit */
async function startAfresh({ view, outbox, storage }) {
  await whileWaiting(view, "connecting", outbox.flush());
  storage.clear();
  location.reload();
}

/**
 * The server gives the ending only once it has every trial.
 * @param {Run} run
 * @returns {Promise<Ending>}
 */
async function finish({ view, storage, outbox, api }) {
  if (!storage.get("answers")) storage.set("answers", await askQuestions(view, storage));
  const body = { answers: storage.get("answers") };
  const saving = outbox.flush().then(() => api.retry("finish", body, view.signal));
  try {
    return (await whileWaiting(view, "saving", saving)).ending;
  } catch (error) {
    if (error instanceof Refusal) error.message = [error.message, ...outbox.refusals].join("\n");
    throw error;
  }
}

/**
 * @param {Visit} visit
 * @param {Platform} platform
 */
async function withdraw(visit, platform) {
  const { view, api, storage } = visit;
  storage.set("withdrawing", true);
  const { ending } = await whileWaiting(view, "connecting", api.retry("withdraw", {}, view.signal));
  await showWithdrawn(visit, platform, ending);
}

/**
 * @param {Visit} visit
 * @param {Platform} platform
 * @param {Ending | null} ending
 */
function showWithdrawn(visit, platform, ending) {
  const { view } = visit;
  const summary = element("summary", {}, view.text("debrief_heading"));
  const debrief = element("details", {}, summary, ...view.prose("debrief"));
  const step = ending?.completed
    ? [...view.prose("withdraw_pay_finished"), ...endingContent(view, ending)]
    : nextStep(view, platform, ending);
  return showLastPage(visit, "withdrawn", [debrief, ...step]);
}

/** @param {Visit} visit */
export function showErased(visit) {
  const { view, setup, storage } = visit;
  // Someone who has finished must not be told to give their pay up.
  const step = storage.get("answers") ? [] : nextStep(view, setup.platform);
  return showLastPage(visit, "erased", step);
}

/**
 * @param {Visit} visit
 * @param {string} key
 * @param {Node[]} content
 */
async function showLastPage(visit, key, content) {
  const { view, setup } = visit;
  const page = view.page(key, content);
  if (!setup.anonymous) return view.show(page);
  await view.ask({ ...page, actions: { restart: view.text("new_participant") } });
  await startAfresh(visit);
}
