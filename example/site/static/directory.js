import { Client, tokenFrom } from "/tsute/web/client.js";
import { createSearchClient } from "/tsute/web/instantsearch.js";

const searchClient = createSearchClient(new Client({ baseURL: "/tsute", token: tokenFrom("/search-token") }));
const item = (hit, { html }) => html`<a href="/people/${hit.objectID}">${hit.name}</a> <p>${hit.company}</p>
  <p>${hit.city}, age ${hit.age}</p> <p data-hops=${hit._graph?.hops} data-mutual=${hit._graph?.mutual}></p>`;
const hits = instantsearch.widgets.hits({ container: "#hits", templates: { item } });
const createWidget = ({ type, ...options }) => instantsearch.widgets[type](options);
const controls = JSON.parse(document.querySelector("#controls").textContent).map(createWidget);
instantsearch({ indexName: "people", searchClient, routing: true }).addWidgets([hits, ...controls]).start();
