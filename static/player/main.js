/** Starts the player, and deals with whatever ends a visit early. */

/** @import { Setup } from "./protocol.js" */

import { Api, isUnknownRun } from "./api.js";
import { leaveFullScreen } from "./attention.js";
import { element, find } from "./dom.js";
import { earlierRun, newRun } from "./entry.js";
import { Outbox } from "./outbox.js";
import { conductRun, showErased } from "./run.js";
import { hasToken, RunStorage } from "./storage.js";
import { View, Words } from "./view.js";

const MAX_ERROR_CHARACTERS = 1000;

/** @typedef {(visit: Visit) => Promise<void>} Pages A sequence of pages. */

/**
 * @typedef {object} Visit
 * @property {Setup} setup
 * @property {View} view
 * @property {RunStorage} storage
 * @property {Api} api
 * @property {Outbox} outbox
 * @property {(pages: Pages) => void} divert Ends whatever is going on, and follows `pages`.
 */

/** @type {Setup} */
const setup = JSON.parse(find("#setup").textContent ?? "");
const linkIdentity = setup.identity;
Object.assign(
  setup,
  setup.earlier_identities.find(({ identity }) => hasToken(identity)),
);
const words = new Words(setup.text, { contact: setup.contact });
const ownership = new AbortController();
const storage = new RunStorage(setup.identity, () => giveUpRun(showOtherTab));
const api = new Api(setup.urls, storage);
const outbox = new Outbox(api, storage, ownership.signal, () => giveUpRun(showErased));
let current = new AbortController();

/** @param {Pages} pages */
function divert(pages) {
  current.abort();
  leaveFullScreen();
  const { signal } = (current = new AbortController());
  const view = new View(words, signal);
  view.showFooter();
  pages({ setup, view, storage, api, outbox, divert }).catch((error) => {
    if (!signal.aborted) fail(error);
  });
}

/**
 * This page sends nothing more. What is unsent stays in storage.
 * @param {Pages} pages
 */
function giveUpRun(pages) {
  if (ownership.signal.aborted) return;
  ownership.abort();
  divert(pages);
}

/** @type {Pages} */
async function takePart(visit) {
  const earlier = await earlierRun(visit);
  if (!earlier && setup.identity !== linkIdentity) {
    // That token opened nothing, and a new run must be kept under the link's own identity.
    storage.clear();
    return location.reload();
  }
  const script = earlier ?? (await newRun(visit));
  if (script) await conductRun(visit, script, Boolean(earlier));
}

/** @type {Pages} */
async function showOtherTab({ view }) {
  await view.ask({
    ...view.page("other_tab"),
    actions: { reclaim: view.text("other_tab_button") },
  });
  location.reload();
}

/** @param {unknown} error */
function fail(error) {
  if (isUnknownRun(error)) return giveUpRun(showErased);
  const message = String(error).slice(0, MAX_ERROR_CHARACTERS);
  const { participant } = words.values;
  if (participant) outbox.log("player_error", { message });
  divert(async ({ view }) => {
    const reference = [participant, new Date().toISOString(), message].filter(Boolean).join("\n");
    const quote = element("p", { class: "reference", dir: "ltr", translate: "no" }, reference);
    await view.ask({ ...view.page("error", [quote]), actions: { retry: view.text("try_again") } });
    location.reload();
  });
}

// A browser extension's errors are none of ours.
addEventListener("error", ({ filename, message }) => {
  if (filename.startsWith(new URL(".", import.meta.url).href)) fail(message);
});
// A page brought back by the Back button may be behind what another has stored.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
divert(takePart);
