// SPDX-License-Identifier: GPL-2.0-only
// Stacks as the reader has reshaped them: only the language's frames, and then a list of steps.

/**
 * @typedef {object} Step
 * @property {string} action a key of RESHAPERS
 * @property {number} fn -1 for an action that takes none
 * @property {boolean} isLibrary whether it is about all of that function's library
 *
 * @typedef {object} Plan what becomes of each node of a tree
 * @property {Int32Array} home the node that gets its samples: itself if it stays, and -1 if they go
 * @property {Int32Array} above for one that stays, its new parent or -1
 *
 * @typedef {object} Shape
 * @property {Tree} tree
 * @property {Int32Array | null} nodeOf by the profile's node, its own or -1; null if they are the same
 */

/** @param {number} size */
const newPlan = (size) => ({ home: new Int32Array(size), above: new Int32Array(size) });

/**
 * What report --lang-only does. An inlined function goes with the one around it, and a stack with
 * no frame of the language stays whole.
 * @param {Tree} tree
 * @param {Profile} profile
 * @returns {Plan}
 */
function keepLanguage({ size, parent, fn }, { kinds }) {
  const { home, above } = newPlan(size), nearestKept = new Int32Array(size), isInLanguage = new Uint8Array(size);
  for (let node = 0; node < size; node++) {
    const kind = kinds[fn[node]], caller = parent[node];
    if (kind === KIND.command || kind === KIND.cut) {
      home[node] = nearestKept[node] = node;
      above[node] = caller;
    } else if (kind === KIND.language || (kind === KIND.inlined && isInLanguage[caller] && home[caller] === caller)) {
      home[node] = nearestKept[node] = node;
      above[node] = nearestKept[caller];
      isInLanguage[node] = 1;
    } else {
      nearestKept[node] = nearestKept[caller];
      isInLanguage[node] = isInLanguage[caller];
      home[node] = isInLanguage[node] ? nearestKept[node] : node;
      above[node] = caller;
    }
  }
  return { home, above };
}

/** @type {Record<string, (tree: Tree, chosen: Uint8Array) => Plan>} each takes functions, as flags */
const RESHAPERS = {
  /** Drops the samples that have one of them on the stack. */
  hide({ size, parent, fn }, chosen) {
    const home = new Int32Array(size);
    for (let node = 0; node < size; node++) home[node] = chosen[fn[node]] || (parent[node] >= 0 && home[parent[node]] < 0) ? -1 : node;
    return { home, above: parent };
  },

  /** Keeps only those samples, and starts their stacks there. */
  focus({ size, parent, fn }, chosen) {
    const { home, above } = newPlan(size);
    for (let node = 0; node < size; node++) {
      const isInside = parent[node] >= 0 && home[parent[node]] >= 0;
      home[node] = isInside || chosen[fn[node]] ? node : -1;
      above[node] = isInside ? parent[node] : -1;
    }
    return { home, above };
  },

  /** Gives their time and their callees to their callers. With no caller, one keeps its own time. */
  merge({ size, parent, fn }, chosen) {
    const { home, above } = newPlan(size);
    for (let node = 0; node < size; node++) {
      const caller = parent[node];
      above[node] = caller >= 0 && chosen[fn[caller]] ? above[caller] : caller;
      home[node] = chosen[fn[node]] && above[node] >= 0 ? above[node] : node;
    }
    return { home, above };
  },

  /** A call of a function that is on the stack already goes back to that frame. */
  recursion({ size, parent, fn, end }, { length }) {
    const { home, above } = newPlan(size);
    const latest = new Int32Array(length).fill(-1), earlier = new Int32Array(size);
    for (let node = 0; node < size; node++) {
      let same = latest[fn[node]];
      while (same >= 0 && end[same] <= node) same = earlier[same];
      latest[fn[node]] = same;
      let at = above[node] = parent[node] < 0 ? -1 : home[parent[node]];
      while (same >= 0 && at > same) at = above[at];
      if (same >= 0 && at === same) {
        home[node] = same;
      } else {
        earlier[node] = same;
        home[node] = latest[fn[node]] = node;
      }
    }
    return { home, above };
  },
};

/**
 * The stacks of a cut can be hidden or focused on, but not merged: they would pass for whole ones.
 * @param {Profile} profile
 * @param {Step} step
 */
function canTake(profile, { action, fn, isLibrary }) {
  if (action === "recursion") return true;
  return Object.hasOwn(RESHAPERS, action) && (profile.isCode(fn) || (profile.kind(fn) === KIND.cut && action !== "merge" && !isLibrary));
}

/**
 * Builds the tree of the nodes that stay. Those that now have the same stack become one.
 * @param {Tree} old
 * @param {Plan} plan
 * @param {number} functionCount
 * @returns {{tree: Tree, nodeOf: Int32Array}}
 */
function followPlan({ size, fn }, { home, above }, functionCount) {
  const firstChild = new Int32Array(size + 1).fill(-1), sibling = new Int32Array(size);
  let staying = 0;
  for (let node = 0; node < size; node++) {
    if (home[node] !== node) continue;
    sibling[node] = firstChild[above[node] + 1];
    firstChild[above[node] + 1] = node;
    staying++;
  }

  // Each new node is a group of old ones, which `twin` links. The first group is the top, -1.
  const newParent = new Int32Array(staying), newFn = new Int32Array(staying);
  const nodeOf = new Int32Array(size), twin = new Int32Array(size);
  const groupOf = new Int32Array(functionCount), groupParent = new Int32Array(functionCount).fill(-2);
  const pending = [-1, -1];
  let id = -1;
  for (; pending.length; id++) {
    const parent = /** @type {number} */ (pending.pop());
    let member = /** @type {number} */ (pending.pop());
    if (id >= 0) {
      newParent[id] = parent;
      newFn[id] = fn[member];
    }
    do {
      if (id >= 0) nodeOf[member] = id;
      for (let child = firstChild[member + 1]; child >= 0; child = sibling[child]) {
        const callee = fn[child];
        if (groupParent[callee] === id) {
          twin[child] = twin[groupOf[callee]];
          twin[groupOf[callee]] = child;
        } else {
          groupParent[callee] = id;
          groupOf[callee] = child;
          twin[child] = -1;
          pending.push(child, id);
        }
      }
    } while (id >= 0 && (member = twin[member]) >= 0);
  }
  for (let node = 0; node < size; node++) nodeOf[node] = home[node] < 0 ? -1 : nodeOf[home[node]];
  return { tree: new Tree(newParent.subarray(0, id), newFn.subarray(0, id)), nodeOf };
}

/** Makes shapes. It keeps those on the way to the last one, so that a step costs only itself. */
class Shapes {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** @type {Shape} */
    this.whole = { tree: profile.tree, nodeOf: null };
    this.language = lazy(() => this.reshape(this.whole, keepLanguage(profile.tree, profile)));
    /** @type {Memo<Shape>[]} one for each place in the list of steps */
    this.memos = [];
  }

  /**
   * @param {Shape} shape
   * @param {Plan} plan
   * @returns {Shape}
   */
  reshape(shape, plan) {
    const { tree, nodeOf } = followPlan(shape.tree, plan, this.profile.functionCount), before = shape.nodeOf;
    if (!before) return { tree, nodeOf };
    const combined = new Int32Array(before.length);
    for (let node = 0; node < before.length; node++) combined[node] = before[node] < 0 ? -1 : nodeOf[before[node]];
    return { tree, nodeOf: combined };
  }

  /** @param {Step} step */
  chosenBy({ fn, isLibrary }) {
    const { profile } = this, library = profile.library(fn);
    return profile.functionsWhere((other) => (isLibrary ? profile.library(other) === library : other === fn));
  }

  /**
   * @param {boolean} onlyLanguage
   * @param {Step[]} steps
   */
  get(onlyLanguage, steps) {
    return steps.reduce((shape, step, i) => (this.memos[i] ??= new Memo()).get([shape, step.action, step.fn, step.isLibrary],
      () => this.reshape(shape, RESHAPERS[step.action](shape.tree, this.chosenBy(step)))), onlyLanguage ? this.language() : this.whole);
  }
}
