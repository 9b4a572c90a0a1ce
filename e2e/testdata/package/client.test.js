// Tests the installed client against the real server, and against a stand-in for what that server never does.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { env } from "node:process";
import { test } from "node:test";
import { Client, tokenFrom } from "tsute";

const { BASE_URL: baseURL, KEY: key } = env;
const never = () => new Promise(() => {});

/** Serves a handler until the test ends, and returns its URL. */
async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A client whose token function gives these in turn, or calls those that are functions. */
function clientWith(t, tokens, options) {
  const token = t.mock.fn(async () => {
    const next = tokens.shift();
    return typeof next === "function" ? next() : next;
  });
  return { client: new Client({ baseURL, token, ...options }), asked: () => token.mock.callCount() };
}

test("concurrent calls share a token and its renewal", async (t) => {
  const { client, asked } = clientWith(t, ["expired", key]);
  await Promise.all([client.search("people"), client.index("people"), client.apply("people", [{ op: "delete", id: "nobody" }])]);
  await client.search("people");
  assert.equal(asked(), 2);
});

test("a second refusal is thrown, and the next call recovers", async (t) => {
  const { client, asked } = clientWith(t, ["expired", "wrong", key]);
  await assert.rejects(client.search("people"), { status: 401 });
  assert.equal(asked(), 2);
  await client.search("people");
});

test("a refused token is not sent twice, and null sends none", async (t) => {
  const seen = [];
  const url = await listen(t, (request, response) => {
    seen.push(request.headers.authorization);
    response.writeHead(401).end();
  });
  for (const token of ["fixed", null, () => null]) await assert.rejects(new Client({ baseURL: url, token }).indexes(), { status: 401 });
  assert.deepEqual(seen, ["Bearer fixed", undefined, undefined]);
});

test("a token function's failure is not kept", async (t) => {
  const failure = new Error("no session");
  const { client } = clientWith(t, [() => Promise.reject(failure), { token: key }, key]);
  await assert.rejects(client.indexes(), failure);
  await assert.rejects(client.indexes(), /must be a string or null/);
  await client.indexes();
});

test("a token function that hangs is aborted, times out and is asked again", async (t) => {
  const { client, asked } = clientWith(t, [never, never], { timeout: 20 });
  const abort = new AbortController();
  const [aborted, waiting] = [client.indexes({ signal: abort.signal }), client.indexes()];
  abort.abort("left");
  await assert.rejects(aborted, (reason) => reason === "left");
  await assert.rejects(waiting, { code: "timeout", message: /token function/ });
  assert.equal(asked(), 1);
  await assert.rejects(client.indexes(), { code: "timeout" });
  assert.equal(asked(), 2);
});

test("the time-out covers a response that never starts and one that never ends", async (t) => {
  for (const handler of [() => {}, (_, response) => response.write("{")]) {
    const client = new Client({ baseURL: await listen(t, handler), timeout: 200 });
    await assert.rejects(client.indexes(), { name: "ApiError", status: 0, code: "timeout" });
  }
  await new Client({ baseURL, token: key, timeout: Infinity }).indexes();
  assert.throws(() => new Client({ timeout: 0 }), RangeError);
});

test("tokenFrom reads a token route", async (t) => {
  const routes = {
    "/in": [200, JSON.stringify({ token: key })],
    "/out": [401],
    "/login": [200, "<!doctype html><title>Sign in</title>"],
    "/redirect": [302, "", { Location: "/login" }],
    "/empty": [200, "{}"],
    "/broken": [500],
  };
  const site = await listen(t, (request, response) => {
    const [status, body, headers] = routes[request.url];
    response.writeHead(status, headers).end(body);
  });
  const search = (route) => new Client({ baseURL, token: tokenFrom(site + route) }).search("people");
  assert.equal((await search("/in")).index, "people");
  assert.equal(await tokenFrom(`${site}/out`)(), null);
  await assert.rejects(search("/out"), { status: 401, code: "unauthorized" });
  for (const [route, message] of [["/login", /did not answer with/], ["/empty", /did not answer with/], ["/redirect", /redirected/], ["/broken", /status 500/]]) {
    await assert.rejects(search(route), { code: "token", message });
  }
});

test("64-bit ints are exact in both directions", async () => {
  const client = new Client({ baseURL, token: key });
  const serials = [-(2n ** 63n), -(2n ** 53n), 2 ** 53 - 1, 2n ** 53n, 2n ** 53n + 1n, 2n ** 63n - 1n];
  const docs = serials.map((serial) => ({ name: 'Wide \\" 12345678901234567890 \\', serial, ratio: 0.12345678901234566 }));
  const { generation } = await client.apply("people", docs.map((doc, i) => ({ op: "put", doc: { id: `wide${i}`, ...doc } })));
  const result = await client.search("people", { q: "wide", sort: ["serial"], facets: ["serial"], stats: ["serial"], min_generation: generation });
  assert.deepEqual(result.hits.map((hit) => hit.doc), docs);
  assert.deepEqual(result.facets.serial.map(({ value }) => value), serials);
  assert.deepEqual(result.stats.serial, { min: serials[0], max: serials.at(-1) });
});
