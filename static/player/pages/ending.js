/** What a last page ends with: the code and link that a platform wants, or else the next step. */

/** @import { Ending, Platform } from "../protocol.js" */
/** @import { View } from "../view.js" */

import { element } from "../dom.js";

/**
 * @param {View} view
 * @param {Ending | null} ending
 * @returns {Node[]}
 */
export function endingContent(view, ending) {
  const content = [];
  if (ending?.code) {
    const code = element("strong", { "data-code": "", dir: "ltr", translate: "no" }, ending.code);
    content.push(element("p", { class: "code" }, view.text("ending_code"), code));
  }
  if (ending?.url) {
    // Following it may grant credit, so nothing leaves the page before the person clicks.
    const attributes = { class: "button primary", "data-action": "continue", href: ending.url };
    const button = element("a", attributes, view.text("ending_button"));
    content.push(...view.prose("ending_link"), element("div", { class: "actions" }, button));
  }
  return content;
}

/**
 * For someone who leaves without finishing.
 * @param {View} view
 * @param {Platform} platform
 * @param {Ending | null} [ending] It has a code if the study has one for their case.
 */
export function nextStep(view, platform, ending = null) {
  const step = ending?.url ? [] : view.prose(`next_step_${ending?.code ? "code" : platform}`);
  return [...step, ...endingContent(view, ending)];
}
