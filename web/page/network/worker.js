// Runs the scorer and lays out its pool, away from the page's thread. The page fetches the lists,
// so its credentials stay with it and its cache outlives a worker that has to be ended.

import { spread } from "../../scorer.js";
import { layOut } from "./layout.js";

/** @import { FriendList, Pool, Settings } from "../../scorer.js" */
/** @import { Layout } from "./layout.js" */

/** @typedef {{bytes: BufferSource, viewer: number, settings: Settings}} Task Comes with a port for its reports. */

/**
 * @typedef {{type: "lists", nodes: Uint32Array, longest: number}
 *   | {type: "round", round: number, pool: Pool}
 *   | {type: "done", layout: Layout}
 *   | {type: "failed", message: string}} Report The page answers "lists" with a FriendList for each node.
 */

/** A worker serves one scorer. @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

addEventListener("message", async (/** @type {MessageEvent<Task>} */ { data: task, ports: [port] }) => {
  /** @param {Report} message */
  const report = (message) => port.postMessage(message);
  /** @type {Map<number, FriendList>} */
  const read = new Map();

  /** @type {(nodes: Uint32Array, longest: number) => Promise<FriendList[]>} */
  const askPage = async (nodes, longest) => {
    report({ type: "lists", nodes, longest });
    /** @type {FriendList[]} */
    const lists = await new Promise((resolve) => (port.onmessage = ({ data }) => resolve(data)));
    nodes.forEach((node, i) => {
      if (typeof read.get(node) !== "object") read.set(node, lists[i]);
    });
    return lists;
  };

  try {
    compiled ??= WebAssembly.compile(task.bytes);
    const pools = [];
    for await (const pool of spread(await compiled, task.viewer, task.settings, askPage)) {
      pools.push(pool);
      report({ type: "round", round: pools.length, pool });
    }
    report({ type: "done", layout: layOut(task.viewer, pools, read) });
  } catch (error) {
    report({ type: "failed", message: error instanceof Error ? error.message : String(error) });
  }
});

postMessage("ready");
