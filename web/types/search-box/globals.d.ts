// Tells TypeScript about the tag and its events, which JSDoc cannot do.

import type { TsuteErrorEvent, TsuteSearch, TsuteSelectEvent, TsuteSubmitEvent } from "../search-box.js";

declare global {
  interface HTMLElementTagNameMap {
    "tsute-search": TsuteSearch;
  }

  // The events bubble, so any element, the document and the window can listen for them.
  interface GlobalEventHandlersEventMap {
    "tsute-select": TsuteSelectEvent;
    "tsute-submit": TsuteSubmitEvent;
    "tsute-error": TsuteErrorEvent;
  }
}
