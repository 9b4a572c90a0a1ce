// Uses every entry of the package as a strict TypeScript project would, and prints what it found.

import { ApiError, Client, tokenFrom, type Hit } from "tsute";
import { createSearchClient } from "tsute/instantsearch";
import { closeness, computePool, FriendLists, type Pool } from "tsute/scorer";
import { TsuteSearch } from "tsute/search-box";

declare const process: { env: Record<string, string> };

const client = new Client({ baseURL: process.env.BASE_URL, token: async () => process.env.KEY, timeout: 60_000 });
const { hits, stats } = await client.search("people", { q: "hale", viewer: "a", filter: "id != a", stats: ["serial"], explain: true });
const best: Hit = hits[0];

const index = await client.index("people");
const module = await WebAssembly.compile(await client.scorer());
const { nodes: [viewer, friend] } = await client.nodes("people", { ids: ["a", best.id] });
const lists = new FriendLists(client, index);
const pool: Pool = await computePool(module, viewer!, index.graph!, (nodes, longest) => lists.get(nodes, longest));

const searchClient = createSearchClient(client, { viewer: "a" });
const { results } = await searchClient.search<{ name: string }>([{ indexName: "people/sort/_id:desc", params: { query: "hale" } }]);

const failure = await client.search("people", { filter: "serial" }).catch((error: unknown) => error);

console.log(JSON.stringify({
  best: best.doc.name,
  greatest: String(stats?.serial.max),
  sameCloseness: closeness(pool.scores[pool.nodes.indexOf(friend!)]) === best.explain?.closeness,
  sorted: results[0].hits.map((hit) => hit.name),
  failure: failure instanceof ApiError && failure.code,
  element: TsuteSearch.name,
}));

// This is compiled and never called.
export function inAPage(): TsuteSearch {
  const box = document.createElement("tsute-search");
  box.client = new Client({ token: tokenFrom("/search-token") });
  box.addEventListener("tsute-select", (event) => event.detail.hit.id.toUpperCase());
  // @ts-expect-error A client is not a URL.
  box.client = "https://search.example.com";
  // @ts-expect-error A token is not a number.
  new Client({ token: 42 });
  // @ts-expect-error There is no such parameter.
  client.search("people", { limt: 5 });
  // @ts-expect-error The widgets set the query.
  createSearchClient(client, { q: "hale" });
  // @ts-expect-error A viewer is a node number.
  computePool(module, "a", index.graph!, () => []);
  return box;
}
