/** Notices a dark-mode extension or setting that the page's opt-outs have not kept off. */

/** @import { Stimuli } from "./protocol.js" */

import { find } from "./dom.js";

const TRANSPARENT = "rgba(0, 0, 0, 0)";

/** @param {string} colour As #rrggbb. */
export function channels(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

/**
 * Whatever recolours the cards of a self-paced phase recolours the hidden stage too.
 * @param {Stimuli} stimuli
 */
export function coloursAltered({ background }) {
  /** @param {string} selector */
  const style = (selector) => getComputedStyle(find(selector));
  return (
    matchMedia("(inverted-colors: inverted)").matches ||
    style("#stage").backgroundColor !== `rgb(${channels(background).join(", ")})` ||
    style("#caption").backgroundColor !== TRANSPARENT ||
    ["html", "body", "#stage", "#stage canvas"].some((each) => style(each).filter !== "none")
  );
}
