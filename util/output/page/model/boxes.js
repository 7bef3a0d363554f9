// SPDX-License-Identifier: GPL-2.0-only
// The boxes of a graph. A box's children are found when they are first asked for.

class Box {
  /**
   * @param {Sums} sums
   * @param {Box | null} parent
   * @param {number} fn -1 for the root of everything
   */
  constructor(sums, parent, fn) {
    this.sums = sums;
    this.parent = parent;
    this.fn = fn;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.start = 0;
    this.total = 0;
    /** @type {Box[] | null} */
    this.found = null;
  }

  /** @returns {Measure} its weight on any side */
  get measure() { return (weights) => this.weigh(weights); }

  /**
   * @abstract
   * @param {Weights} weights
   * @returns {number}
   */
  weigh(weights) { return weights.shown; }

  /**
   * @abstract
   * @returns {Box[]} its children in their order, with their totals
   */
  split() { return []; }

  /**
   * @abstract
   * @param {number} _fn
   * @returns {Box | null} a box of that function under this one; the heaviest, as far as is cheap to tell
   */
  heaviest(_fn) { return null; }

  /** @returns {Box[]} */
  children() {
    if (this.found) return this.found;
    let start = this.start;
    this.found = this.split().filter((box) => box.total > 0);
    for (const box of this.found) {
      box.start = start;
      start += box.total;
    }
    return this.found;
  }

  /** @returns {Box | undefined} */
  widestChild() { return this.children().reduce((a, b) => (b.total > a.total ? b : a), this.children()[0]); }

  /** @returns {Box[]} from the root to here */
  lineage() {
    const boxes = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  /** @returns {number[]} the functions after the root, up to here */
  path() { return this.lineage().slice(1).map((box) => box.fn); }

  /** Whether `other` is this box or one under it. @param {Box} other */
  holds(other) { return other.lineage()[this.depth] === this; }

  /**
   * @param {number[]} path
   * @returns {Box | null}
   */
  follow(path) {
    return path.reduce((box, fn) => box?.children().find((child) => child.fn === fn) ?? null, /** @type {Box | null} */ (this));
  }

  /**
   * A path may be from another shape of the stacks. Then its last function that is left decides.
   * @param {number[]} path
   * @returns {Box}
   */
  followLoosely(path) {
    const exact = this.follow(path);
    if (exact) return exact;
    const left = path.filter((fn) => this.sums.now.functionTotal[fn] > 0);
    return this.follow(left) ?? this.heaviest(left[left.length - 1]) ?? this;
  }
}

/** A box whose children are its callees. */
class CalleeBox extends Box {
  /** @type {number[]} its nodes in the tree, where -1 is above them all */
  nodes = [];

  /**
   * @param {Sums} sums
   * @param {number} fn the function to start from, or -1 for the whole graph
   */
  static root(sums, fn) {
    const box = new CalleeBox(sums, null, fn);
    box.nodes = fn < 0 ? [-1] : sums.tree.outermost(sums.profile.functionsWhere((other) => other === fn));
    box.total = box.weigh(sums.now);
    return box;
  }

  /** @param {Weights} weights */
  weigh(weights) { return this.nodes.reduce((sum, node) => sum + (node < 0 ? weights.shown : weights.total[node]), 0); }

  /** @param {number} node */
  endOf(node) { return node < 0 ? this.sums.tree.size : this.sums.tree.end[node]; }

  split() {
    const { tree: { fn, end }, now, baseline } = this.sums;
    /** @type {Map<number, CalleeBox>} */
    const boxes = new Map();
    for (const parent of this.nodes) {
      for (let node = parent + 1, last = this.endOf(parent); node < last; node = end[node]) {
        if (!now.total[node] && !baseline?.total[node]) continue;
        let box = boxes.get(fn[node]);
        if (!box) boxes.set(fn[node], box = new CalleeBox(this.sums, this, fn[node]));
        box.nodes.push(node);
        box.total += now.total[node];
      }
    }
    // Functions are numbered in the order of their names.
    return [...boxes.values()].sort((a, b) => a.fn - b.fn);
  }

  /** @param {number} node that lies under this box */
  boxOf(node) {
    const { tree } = this.sums, stack = tree.stack(node), own = new Set(this.nodes);
    return this.follow(stack.slice(stack.findIndex((one) => own.has(one)) + 1).map((one) => tree.fn[one]));
  }

  /** @param {number} wanted */
  heaviest(wanted) {
    const { tree: { fn }, now: { total } } = this.sums;
    let best = -1, most = 0;
    for (const parent of this.nodes) {
      for (let node = parent + 1, last = this.endOf(parent); node < last; node++)
        if (fn[node] === wanted && total[node] > most) most = total[best = node];
    }
    return best < 0 ? null : this.boxOf(best);
  }
}

/**
 * The stacks that a graph of callers climbs. Each box has a range of them, which its children divide.
 * @typedef {object} Climb
 * @property {"self" | "total"} weight which of a start's weights counts
 * @property {Int32Array} starts the node that each began at
 * @property {Int32Array} next the node that it comes to next, or -1
 * @property {Float64Array} amounts the weight of each
 * @property {{starts: Int32Array, next: Int32Array, amounts: Float64Array}} spare room to sort those in
 * @property {Int32Array} boxOf by function, its place among the children being found plus one; all 0 between uses
 */

/** A box whose children are its callers. */
class CallerBox extends Box {
  /**
   * @param {Sums} sums
   * @param {Box | null} parent
   * @param {number} fn
   * @param {Climb} climb
   */
  constructor(sums, parent, fn, climb) {
    super(sums, parent, fn);
    this.climb = climb;
    this.first = 0;
    this.last = 0;
  }

  /**
   * @param {Sums} sums
   * @param {number} fn the function to start from, or -1 to start where each sample was taken
   */
  static root(sums, fn) {
    const starts = fn < 0 ? CallerBox.sampledNodes(sums) : Int32Array.from(CalleeBox.root(sums, fn).nodes), { length } = starts;
    const next = fn < 0 ? starts.slice() : starts.map((node) => sums.tree.parent[node]);
    const weight = fn < 0 ? "self" : "total", amounts = new Float64Array(length), byNode = sums.now[weight];
    for (let i = 0; i < length; i++) amounts[i] = byNode[starts[i]];
    const spare = { starts: new Int32Array(length), next: new Int32Array(length), amounts: new Float64Array(length) };
    const box = new CallerBox(sums, null, fn, { weight, starts, next, amounts, spare, boxOf: new Int32Array(sums.profile.functionCount) });
    box.last = starts.length;
    box.total = box.weigh(sums.now);
    return box;
  }

  /** @param {Sums} sums */
  static sampledNodes({ tree: { size }, now, baseline }) {
    const nodes = new Int32Array(size), after = now.self, before = (baseline ?? now).self;
    let count = 0;
    for (let node = 0; node < size; node++) if (after[node] || before[node]) nodes[count++] = node;
    return nodes.subarray(0, count);
  }

  /** @param {Weights} weights */
  weigh(weights) {
    const { starts } = this.climb, byNode = weights[this.climb.weight];
    let sum = 0;
    for (let i = this.first; i < this.last; i++) sum += byNode[starts[i]];
    return sum;
  }

  /** Gives each next function a box, and a part of the range. Stacks that have ended come last. */
  split() {
    const { sums, climb, first, last } = this, { fn, parent } = sums.tree, { next, amounts, boxOf } = climb;
    /** @type {CallerBox[]} */
    const boxes = [];
    const owners = scratch("owners", next.length);
    for (let i = first; i < last; i++) {
      const node = next[i];
      owners[i] = node < 0 ? 0 : boxOf[fn[node]] ||= boxes.push(new CallerBox(sums, this, fn[node], climb));
      if (node < 0) continue;
      next[i] = parent[node];
      boxes[owners[i] - 1].last++;
      boxes[owners[i] - 1].total += amounts[i];
    }
    let rest = first;
    for (const box of boxes) {
      boxOf[box.fn] = 0;
      box.first = rest;
      box.last = rest += box.last;
    }
    if (boxes.length && boxes[0].last < last) this.deal(owners, [rest, ...boxes.map((box) => box.first)]);
    return boxes.sort((a, b) => b.total - a.total || a.fn - b.fn);
  }

  /**
   * Moves each stack of its range to the next free place of its owner.
   * @param {Int32Array} owners by stack: its box plus one, or 0
   * @param {number[]} places by owner
   */
  deal(owners, places) {
    const { first, last, climb: { starts, next, amounts, spare } } = this;
    for (let i = first; i < last; i++) {
      const place = places[owners[i]]++;
      spare.starts[place] = starts[i];
      spare.next[place] = next[i];
      spare.amounts[place] = amounts[i];
    }
    for (let i = first; i < last; i++) {
      starts[i] = spare.starts[i];
      next[i] = spare.next[i];
      amounts[i] = spare.amounts[i];
    }
  }

  /**
   * Short of a child, it takes the heaviest stack that leads to the function.
   * @param {number} wanted
   * @returns {Box | null}
   */
  heaviest(wanted) {
    const child = this.follow([wanted]);
    if (child) return child;
    const { tree, now } = this.sums, { starts } = this.climb, weights = now[this.climb.weight];
    const isUnder = new Uint8Array(tree.size);
    for (const node of CalleeBox.root(this.sums, wanted).nodes) isUnder.fill(1, node + 1, tree.end[node]);
    let best = -1, most = 0;
    for (let i = this.first; i < this.last; i++) if (isUnder[starts[i]] && weights[starts[i]] > most) most = weights[best = starts[i]];
    const climbed = this.depth + (this.climb.weight === "self" ? 0 : 1);
    const path = tree.stack(best).reverse().slice(climbed).map((node) => tree.fn[node]);
    return path.includes(wanted) ? this.follow(path.slice(0, path.indexOf(wanted) + 1)) : null;
  }
}
