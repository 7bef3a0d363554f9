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
    /** Its weight on any side. @type {Measure} */
    this.measure = (weights) => this.weigh(weights);
  }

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
 * @property {Int32Array} places scratch by function, and all 0 between uses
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
    const starts = fn < 0 ? CallerBox.sampledNodes(sums) : Int32Array.from(CalleeBox.root(sums, fn).nodes);
    const next = fn < 0 ? starts.slice() : starts.map((node) => sums.tree.parent[node]);
    const box = new CallerBox(sums, null, fn, { weight: fn < 0 ? "self" : "total", starts, next, places: new Int32Array(sums.profile.functionCount) });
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

  /** Sorts its range by the next function, by counting. Stacks that have ended come last. */
  split() {
    const { sums, climb, first, last } = this, { fn, parent } = sums.tree, { starts, next, places } = climb;
    const oldStarts = starts.slice(first, last), oldNext = next.slice(first, last);
    /** @type {CallerBox[]} */
    const boxes = [];
    for (let i = 0; i < oldNext.length; i++)
      if (oldNext[i] >= 0 && !places[fn[oldNext[i]]]++) boxes.push(new CallerBox(sums, this, fn[oldNext[i]], climb));
    let rest = first;
    for (const box of boxes) {
      box.first = rest;
      box.last = rest += places[box.fn];
      places[box.fn] = box.first;
    }
    for (let i = 0; i < oldNext.length; i++) {
      const node = oldNext[i], place = node < 0 ? rest++ : places[fn[node]]++;
      starts[place] = oldStarts[i];
      next[place] = node < 0 ? -1 : parent[node];
    }
    for (const box of boxes) {
      places[box.fn] = 0;
      box.total = box.weigh(sums.now);
    }
    return boxes.sort((a, b) => b.total - a.total || a.fn - b.fn);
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
