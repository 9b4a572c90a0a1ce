// Tests that the installed scorer's host names what is wrong with its input.

import assert from "node:assert/strict";
import { env } from "node:process";
import { test } from "node:test";
import { Client } from "tsute";
import { computePool } from "tsute/scorer";

const bytes = await new Client({ baseURL: env.BASE_URL }).scorer();
const friends = [[1, 2], [0, 3], [0, 3], [1, 2]];
const good = {
  module: await WebAssembly.compile(bytes),
  viewer: 0,
  settings: { alpha: 1, keep: [1000, 3000], max_fanout: 2000 },
  fetchLists: (nodes) => Array.from(nodes, (node) => friends[node]),
};
const compute = (changed) => computePool(...Object.values({ ...good, ...changed }));
const settings = (changed) => ({ settings: { ...good.settings, ...changed } });
const everyList = (list) => ({ fetchLists: (nodes) => Array.from(nodes, () => list) });

test("every form of list gives the same pool", async () => {
  const pool = await compute({});
  assert.deepEqual([...pool.nodes].filter((node) => node !== good.viewer), [1, 2, 3]);
  for (const form of [(list) => Uint32Array.from(list), (list) => ({ friends: list }), (list) => ({ friends: list, weights: [1, 1] })]) {
    assert.deepEqual(await compute({ fetchLists: async (nodes) => good.fetchLists(nodes).map(form) }), pool);
  }
});

test("wrong input is named", async () => {
  for (const [changed, message] of [
    [{ module: bytes }, /^module must be a WebAssembly.Module.*ArrayBuffer/],
    [{ module: WebAssembly.compile(bytes) }, /^module .*Promise/],
    [{ viewer: "0" }, /^viewer .*the string "0".*client.nodes/],
    [{ viewer: null }, /^viewer .*not null/],
    [{ viewer: 0n }, /^viewer .*the bigint 0/],
    [{ settings: undefined }, /^settings must be an object/],
    [settings({ keep: undefined }), /^settings.keep must be an array/],
    [settings({ keep: [1, 2, 3] }), /^settings.keep has 3 entries/],
    [settings({ keep: [1, "2"] }), /^settings.keep\[1\]/],
    [settings({ alpha: 0.5 }), /^settings.alpha .*not 0.5/],
    [settings({ max_fanout: undefined }), /^settings.max_fanout/],
    [{ fetchLists: friends }, /^fetchLists must be a function/],
    [{ fetchLists: () => {} }, /^the result of fetchLists .*not undefined/],
    [{ fetchLists: () => [] }, /gave 0 friend lists for 1 nodes/],
    [{ fetchLists: (nodes) => nodes.map((node) => friends[node]) }, /use Array.from/],
    [everyList(undefined), /^the friend list of node 0 .*not undefined/],
    [everyList(Promise.resolve([1])), /^the friend list of node 0 .*Promise/],
    [everyList(new Set([1])), /^the friend list of node 0 .*Set/],
    [everyList(2), /^node 0 has the count 2/],
    [everyList(["ann", "bo"]), /^a friend of node 0 .*the string "ann"/],
    [everyList([-1]), /^a friend of node 0 .*not -1/],
    [everyList([2, 1]), /must ascend, but 1 follows 2/],
    [everyList([1, 1]), /must ascend, but 1 follows 1/],
    [everyList({ friends: [1], weights: 5 }), /^the weights of node 0/],
    [everyList({ friends: [1, 2], weights: [1] }), /1 weights for 2 friends/],
    [everyList({ friends: [1], weights: [0] }), /^a weight of node 0 .*not 0/],
  ]) {
    await assert.rejects(compute(changed), { message });
  }
});
