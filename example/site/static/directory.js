import { Client, tokenFrom } from "/tsute/web/client.js";
import { createSearchClient, failureMessage } from "/tsute/web/instantsearch.js";

const searchClient = createSearchClient(new Client({ baseURL: "/tsute", token: tokenFrom("/search-token") }));
const item = (hit, { html, components }) => html`
  <a href="/people/${encodeURIComponent(hit.objectID)}">${components.Highlight({ hit, attribute: "name" })}</a>
  <p>${hit.company}</p> <p>${hit.city}, age ${hit.age}</p> <p class="connection">${hit._connection}</p>`;
const results = [instantsearch.widgets.hits({ container: "#hits", templates: { item } }), failureMessage({ replaces: "#found" })];
const controls = JSON.parse(document.querySelector("#controls").text).map(([type, props]) => instantsearch.widgets[type](props));
instantsearch({ indexName: "people", searchClient, routing: true }).addWidgets([...results, ...controls]).start();
