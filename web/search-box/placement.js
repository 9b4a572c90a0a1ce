// Where the popup goes on the screen.

const GAP = 4;
const SCREEN_MARGIN = 8;

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/**
 * Puts the popup under an anchor, or over it if only that has room, and keeps it on the screen.
 * @param {HTMLElement} popup
 * @param {DOMRect} anchor
 */
export function place(popup, anchor) {
  // On a phone, the visual viewport is what the keyboard leaves free.
  const { offsetLeft = 0, offsetTop = 0, width = innerWidth, height = innerHeight } = window.visualViewport ?? {};
  const { style } = popup;
  style.setProperty("--anchor-width", `${anchor.width}px`);
  style.maxWidth = `${width - 2 * SCREEN_MARGIN}px`;

  const roomBelow = offsetTop + height - anchor.bottom - GAP - SCREEN_MARGIN;
  const roomAbove = anchor.top - offsetTop - GAP - SCREEN_MARGIN;
  const wanted = [...popup.children].reduce((sum, child) => sum + child.scrollHeight, 0);
  const above = wanted > roomBelow && roomAbove > roomBelow;
  style.setProperty("--room", `${above ? roomAbove : roomBelow}px`);
  style.top = `${above ? anchor.top - GAP - popup.offsetHeight : anchor.bottom + GAP}px`;

  const aligned = getComputedStyle(popup).direction === "rtl" ? anchor.right - popup.offsetWidth : anchor.left;
  const rightmost = offsetLeft + width - SCREEN_MARGIN - popup.offsetWidth;
  style.left = `${clamp(aligned, offsetLeft + SCREEN_MARGIN, rightmost)}px`;
}

/**
 * Calls back whenever an anchor may have moved, until the signal aborts.
 * @param {() => void} moved
 * @param {AbortSignal} signal
 */
export function watchPlace(moved, signal) {
  for (const type of ["scroll", "resize"]) {
    window.addEventListener(type, moved, { signal, capture: true, passive: true });
    window.visualViewport?.addEventListener(type, moved, { signal });
  }
}
