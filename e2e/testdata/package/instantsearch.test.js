// Tests what the installed search client does beyond the widgets, which e2e/browser_instantsearch_test.go drives.

import assert from "node:assert/strict";
import { env } from "node:process";
import { test } from "node:test";
import { Client } from "tsute";
import { createSearchClient } from "tsute/instantsearch";

const { BASE_URL: baseURL, KEY: key } = env;
const client = new Client({ baseURL, token: key });

test("a page that the server ends early is completed", async () => {
  const ids = ["long0", "long1", "long2", "long3", "long4", "long5"];
  for (const id of ids) await client.apply("people", [{ op: "put", doc: { id, name: "Long", bio: ".".repeat(900_000) } }]);
  assert.ok((await client.search("people", { q: "long" })).hits.length < ids.length);
  const { results } = await createSearchClient(client).search([{ indexName: "people/sort/_id", params: { query: "long" } }]);
  assert.deepEqual(results[0].hits.map((hit) => hit.objectID), ids);
});

test("a snippet finds words in Japanese, and a user's text cannot open a highlight", async () => {
  const bio = "私は毎朝公園を散歩します。趣味は写真と料理です。週末は山に登ります。";
  await client.apply("people", [{ op: "put", doc: { id: "hana", name: "__ais-highlight__Hana", bio } }]);
  const params = { query: "写真", attributesToSnippet: ["bio:3"], highlightPreTag: "__ais-highlight__", highlightPostTag: "__/ais-highlight__" };
  const { results: [{ hits: [hit] }] } = await createSearchClient(client).search([{ indexName: "people", params }]);
  assert.equal(hit._snippetResult.bio.value, "…は__ais-highlight__写真__/ais-highlight__と…");
  assert.ok(!hit._highlightResult.name.value.includes(params.highlightPreTag));
});

test("a search works after the first one has failed", async () => {
  const tokens = [() => Promise.reject(new Error("offline")), () => key];
  const searchClient = createSearchClient(new Client({ baseURL, token: () => tokens.shift()() }));
  const queries = [{ indexName: "people", params: { query: "hale" } }];
  await assert.rejects(searchClient.search(queries), /offline/);
  assert.equal((await searchClient.search(queries)).results[0].nbHits, 3);
});
