// Keeps the keyboard's place on the page when the control that has the focus goes away.

/** @param {Element} element */
const canHoldFocus = (element) => element.getClientRects().length > 0 && !element.matches(":disabled, [inert] *");

/**
 * Whenever the focused control is removed, hidden or disabled, the focus moves to the nearest part of
 * the page around it that can take it: a panel's summary, or an element with a tabindex of -1.
 * @param {HTMLElement} lastResort
 */
export function keepFocus(lastResort) {
  /** The focused control and its ancestors, noted early because a removed control has none. @type {HTMLElement[]} */
  let path = [];

  addEventListener("focusin", (event) => {
    path = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  addEventListener("focusout", () => {
    // If the control is still usable, the visitor moved the focus, and there is nothing to restore.
    queueMicrotask(() => {
      if (path.length > 0 && path[0] !== document.activeElement && canHoldFocus(path[0])) path = [];
    });
  });

  new MutationObserver(() => {
    const [control, ...ancestors] = path;
    if (!control || canHoldFocus(control)) return;
    path = [];
    const places = ancestors.flatMap((element) => {
      if (element.getAttribute("tabindex") === "-1") return element;
      return element instanceof HTMLDetailsElement ? (element.querySelector("summary") ?? []) : [];
    });
    [...places, lastResort].find(canHoldFocus)?.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "disabled", "inert", "data-state"] });
}
