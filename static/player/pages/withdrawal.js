/** The way out, which stands at the foot of every page of a run. */

/** @import { View } from "../view.js" */

import { element } from "../dom.js";

/**
 * @param {View} view
 * @param {string} payKey The text that says what withdrawing does to the person's pay.
 * @param {() => void} onConfirmed
 */
export function offerWithdrawal(view, payKey, onConfirmed) {
  const attributes = { type: "button", class: "link", "data-action": "withdraw" };
  const link = element("button", attributes, view.text("withdraw"));
  link.addEventListener("click", async () => {
    if (await view.confirm("withdraw", view.prose(payKey))) onConfirmed();
  });
  view.showFooter(link);
}
