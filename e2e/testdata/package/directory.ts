// Gives the search client to the real InstantSearch, and prints the names that its hits widget gets.

import instantsearch from "instantsearch.js/es/index.js";
import { connectHits } from "instantsearch.js/es/connectors/index.js";
import { Client } from "tsute";
import { createSearchClient, failureMessage } from "tsute/instantsearch";

declare const process: { env: Record<string, string> };

const searchClient = createSearchClient(new Client({ baseURL: process.env.BASE_URL, token: process.env.KEY }));
const search = instantsearch({ indexName: "people/sort/serial:desc", searchClient, future: { preserveSharedStateOnUnmount: true } });
const printer = connectHits(({ items }, isFirstRender) => {
  if (!isFirstRender && items.length > 0) console.log(items.map((hit) => hit.name).join());
});
search.addWidgets([printer({})]).start();

// This needs a page, so only its types are checked.
export const addFailureMessage = () => search.addWidgets([failureMessage({ replaces: "#hits" })]);
