import { keepLive } from "./live.js";

document.addEventListener("submit", (event) => {
  const question = /** @type {HTMLFormElement} */ (event.target).dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.copy) return;
  const field = /** @type {HTMLInputElement} */ (document.getElementById(target.dataset.copy));
  field.select();
  // Plain http has no clipboard; the text is then left selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(field.value);
  target.textContent = "Copied";
});

// Back and Reload then open this page afresh, and do not fail for want of the form that led to it.
if (document.querySelector("form[data-reopens]")) history.replaceState(null, "", location.href);

keepLive();
