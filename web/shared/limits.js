/** The API lists no more hits than this by their offset. */
export const MAX_HITS = 10_000;
