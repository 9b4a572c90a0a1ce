// The element in React's JSX. This is compiled and never run.

import "tsute/search-box/react";

export const box = <tsute-search index="people" ontsute-select={(event) => event.detail.hit.id.toUpperCase()} />;
// @ts-expect-error The index is required.
export const unnamed = <tsute-search />;
