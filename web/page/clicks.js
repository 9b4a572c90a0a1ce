// The first half of a double click may scroll or redraw the page, which puts another control under the pointer.

/** Drops the second half of a double click, unless it lands on the same element as the first. */
export function dropStrayClicks() {
  /** @type {EventTarget | null} */
  let aimedAt = null;
  let stray = false;

  /** @param {MouseEvent} event */
  const dropIfStray = (event) => {
    // A click by keyboard has a count of 0.
    if (!stray || event.detail === 0) return;
    event.preventDefault();
    event.stopPropagation();
  };
  /** @param {MouseEvent} event */
  const onPress = (event) => {
    if (event.detail <= 1) aimedAt = event.target;
    stray = event.target !== aimedAt;
    dropIfStray(event);
  };
  addEventListener("mousedown", onPress, { capture: true });
  addEventListener("click", dropIfStray, { capture: true });
}
