// SPDX-License-Identifier: GPL-2.0-only
// Stacks as the reader has reshaped them: only the language's frames, and then a list of steps.

/**
 * @typedef {object} Step
 * @property {string} action a key of RESHAPERS
 * @property {number} fn -1 for an action that takes none
 * @property {boolean} isLibrary whether it is about all of that function's library
 *
 * @typedef {object} Shape
 * @property {Tree} tree
 * @property {Int32Array} cellNode by cell, its node here or -1
 * @property {(nodes: Int32Array) => Int32Array} renumber gives the same for any nodes of the profile
 */

/** @param {number} size */
const newPlan = (size) => ({ home: scratch("home", size), above: scratch("above", size) });

/**
 * What report --lang-only does. An inlined function goes with the one around it, and a stack with
 * no frame of the language stays whole.
 * @param {Tree} tree
 * @param {Profile} profile
 * @returns {Plan}
 */
function keepLanguage({ size, parent, fn }, { kinds }) {
  const { home, above } = newPlan(size), nearestKept = scratch("links", size), isInLanguage = new Uint8Array(size);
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

/** @type {Record<string, (tree: Tree, chosen: Uint8Array, profile: Profile) => Plan>} each takes functions, as flags */
const RESHAPERS = {
  /** Drops the samples that have one of them on the stack. */
  hide({ size, parent, fn }, chosen) {
    const { home } = newPlan(size);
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
  recursion({ size, parent, fn, end }, _chosen, profile) {
    const { home, above } = newPlan(size), firstCopy = profile.firstCopies();
    const latest = new Int32Array(profile.functionCount).fill(-1), earlier = scratch("links", size);
    for (let node = 0; node < size; node++) {
      const called = firstCopy[fn[node]];
      let same = latest[called];
      while (same >= 0 && end[same] <= node) same = earlier[same];
      latest[called] = same;
      let at = above[node] = parent[node] < 0 ? -1 : home[parent[node]];
      while (same >= 0 && at > same) at = above[at];
      if (same >= 0 && at === same) {
        home[node] = same;
      } else {
        earlier[node] = same;
        home[node] = latest[called] = node;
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
 * @param {Int32Array} nodes
 * @param {Int32Array} nodeOf
 */
function renumbered(nodes, nodeOf) {
  const result = new Int32Array(nodes.length);
  for (let i = 0; i < nodes.length; i++) result[i] = nodes[i] < 0 ? -1 : nodeOf[nodes[i]];
  return result;
}

/** Makes shapes. It keeps those on the way to the last one, so that a step costs only itself. */
class Shapes {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** @type {Shape} */
    this.whole = { tree: profile.tree, cellNode: profile.cellNode, renumber: (nodes) => nodes };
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
    // Where no node moves, the same tree will do, with no samples in what has gone.
    const { tree, nodeOf } = plan.above === shape.tree.parent ? { tree: shape.tree, nodeOf: plan.home.slice(0, shape.tree.size) }
      : new Rebuilder(shape.tree, plan, this.profile.functionCount).build();
    return { tree, cellNode: renumbered(shape.cellNode, nodeOf), renumber: (nodes) => renumbered(shape.renumber(nodes), nodeOf) };
  }

  /** @param {Step} step */
  chosenBy({ fn, isLibrary }) {
    const { profile } = this, library = profile.library(fn);
    return isLibrary ? profile.functionsWhere((other) => profile.library(other) === library) : profile.copiesOf(fn);
  }

  /**
   * @param {boolean} onlyLanguage
   * @param {Step[]} steps
   */
  get(onlyLanguage, steps) {
    return steps.reduce((shape, step, i) => (this.memos[i] ??= new Memo()).get([shape, step.action, step.fn, step.isLibrary],
      () => this.reshape(shape, RESHAPERS[step.action](shape.tree, this.chosenBy(step), this.profile))), onlyLanguage ? this.language() : this.whole);
  }
}
