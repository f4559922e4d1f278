/** The key check: each response key is pressed once, which also shows what is printed on it. */

/** @import { Press } from "../keys.js" */
/** @import { PhaseContext } from "../task.js" */

import { element } from "../dom.js";
import { keyLabel, keyList, listenForKeys, responseKey } from "../keys.js";
import { childOf } from "../waiting.js";

const ROWS = ["1234567890", "QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM"].map((row) =>
  [...row].map((name) => (/\d/.test(name) ? `Digit${name}` : `Key${name}`)),
);

/**
 * A blank keyboard with the response keys in their places, and any others below it.
 * @param {Map<string, HTMLElement>} caps
 */
function keyboard(caps) {
  const others = [...caps.keys()].filter((code) => !ROWS.flat().includes(code));
  const rows = [...(others.length < caps.size ? ROWS : []), others].map((codes) =>
    element("div", {}, ...codes.map((code) => caps.get(code) ?? element("span"))),
  );
  return element("div", { class: "keyboard", dir: "ltr" }, ...rows);
}

/**
 * Only letter keys differ between layouts, and an input method or a dead key gives no letter.
 * @param {Press} press
 */
function printedLabel({ key, code }) {
  return code.startsWith("Key") && /^\S$/u.test(key) ? key.toUpperCase() : undefined;
}

/**
 * Has the person press each response key, once in a run.
 * @param {PhaseContext<any>} context
 */
export async function checkKeys({ view, script, storage }) {
  if (storage.get("key-labels")) return;
  const caps = new Map(
    script.keys.map(({ code }) => [code, element("kbd", {}, keyLabel(code, storage))]),
  );
  const status = element("p", { class: "note", role: "status" });
  const listening = childOf(view.signal);
  const keys = listenForKeys(listening.signal);
  view.show(view.page("key_check", [keyboard(caps), status]));

  /** @type {Record<string, string>} */
  const labels = {};
  while (Object.keys(labels).length < caps.size) {
    const press = await keys.next();
    const code = responseKey(press.code, script.keys) ?? press.code;
    const cap = caps.get(code);
    if (cap) {
      cap.textContent = labels[code] = printedLabel(press) ?? keyLabel(code, storage);
      cap.classList.add("confirmed");
    }
    status.textContent = cap
      ? view.text("key_check_right", { key: labels[code] })
      : view.text("key_check_wrong");
  }
  listening.abort();
  storage.set("key-labels", labels);
  view.words.values.keys = keyList(script.keys, storage);
}
