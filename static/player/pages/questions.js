/** The closing questions. */

/** @import { Memory } from "../memory.js" */
/** @import { View } from "../view.js" */

import { element } from "../dom.js";

const MAX_CHARACTERS = "5000";

/**
 * @param {View} view
 * @param {Memory} memory Keeps the answers as they are typed.
 */
export async function askQuestions(view, memory) {
  const typed = memory.get("typed-answers") ?? {};
  const [strategy, comments] = ["strategy", "comments"].map((name) =>
    element(
      "textarea",
      { name, rows: "3", maxlength: MAX_CHARACTERS, dir: "auto" },
      typed[name] ?? "",
    ),
  );
  const problem = element("input", { type: "checkbox", name: "technical_problem" });
  problem.checked = Boolean(typed.technical_problem);
  const answers = () => ({
    technical_problem: problem.checked,
    strategy: strategy.value,
    comments: comments.value,
  });
  for (const control of [strategy, comments, problem]) {
    control.addEventListener("input", () => memory.set("typed-answers", answers()));
  }
  const fields = [
    element("label", { class: "field" }, view.text("question_strategy"), strategy),
    element("label", { class: "field" }, view.text("question_comments"), comments),
    element("label", { class: "tick" }, problem, view.text("question_technical_problem")),
  ];
  const actions = { continue: view.text("questions_button") };
  await view.ask({ ...view.page("questions", fields), actions });
  return answers();
}
