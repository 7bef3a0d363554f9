// SPDX-License-Identifier: GPL-2.0-only
// A new tree from an old one and a plan. A wide profile has millions of nodes, and most plans touch
// few of them, so the subtrees that a plan leaves alone are copied whole.

/**
 * @typedef {object} Plan what becomes of each node of a tree
 * @property {Int32Array} home the node that gets its samples: itself if it stays, and -1 if they go
 * @property {Int32Array} above for one that stays, the ancestor that is its new parent, or -1
 */

/** @type {Map<string, Int32Array>} */
const scratches = new Map();

/**
 * Fresh memory costs more than the work that is done in it. This has whatever its last user left.
 * @param {string} name
 * @param {number} size
 */
function scratch(name, size) {
  const known = scratches.get(name), array = known && known.length >= size ? known : new Int32Array(size);
  scratches.set(name, array);
  return array;
}

/** Each new node is a group of old ones that now have the same stack. The first group is the top, -1. */
class Rebuilder {
  /**
   * @param {Tree} old
   * @param {Plan} plan
   * @param {number} functionCount
   */
  constructor(old, plan, functionCount) {
    this.old = old;
    this.plan = plan;
    /** By old node: whether the plan changes anything under it. */
    this.isTouched = new Uint8Array(old.size);
    /** Lists of the new children of the top, at 0, and of each touched node, at its number plus one. */
    this.firstChild = scratch("firstChild", old.size + 1).fill(-1, 0, old.size + 1);
    this.sibling = scratch("links", old.size);
    /** The next member of each one's group. */
    this.twin = scratch("twin", old.size);
    /** By function: its latest group, and the new node which that is a child of. */
    this.groupOf = new Int32Array(functionCount);
    this.groupParent = new Int32Array(functionCount).fill(-2);
    /** @type {number[]} pairs of a group's first member and its new parent */
    this.pending = [];
    this.nodeOf = new Int32Array(old.size);
    this.parent = new Int32Array(old.size);
    this.fn = new Int32Array(old.size);
    this.size = 0;
  }

  findTouched() {
    const { isTouched, old: { size, parent }, plan: { home, above } } = this;
    for (let node = size - 1; node >= 0; node--)
      if (parent[node] >= 0 && (isTouched[node] || home[node] !== node || above[node] !== parent[node])) isTouched[parent[node]] = 1;
  }

  listChildren() {
    const { isTouched, firstChild, sibling, old: { size, end }, plan: { home, above } } = this;
    for (let node = 0; node < size; node = isTouched[node] ? node + 1 : end[node]) {
      if (home[node] !== node) continue;
      sibling[node] = firstChild[above[node] + 1];
      firstChild[above[node] + 1] = node;
    }
  }

  /**
   * @param {number} child an old node
   * @param {number} parent a new one
   */
  joinGroup(child, parent) {
    const { twin, groupOf, groupParent } = this, fn = this.old.fn[child];
    if (groupParent[fn] === parent) {
      twin[child] = twin[groupOf[fn]];
      twin[groupOf[fn]] = child;
    } else {
      groupParent[fn] = parent;
      groupOf[fn] = child;
      twin[child] = -1;
      this.pending.push(child, parent);
    }
  }

  /**
   * @param {number} member an old node, or -1
   * @param {number} id its new one
   */
  groupChildren(member, id) {
    const { end } = this.old;
    if (member < 0 || this.isTouched[member]) {
      for (let child = this.firstChild[member + 1]; child >= 0; child = this.sibling[child]) this.joinGroup(child, id);
    } else {
      for (let child = member + 1; child < end[member]; child = end[child]) this.joinGroup(child, id);
    }
  }

  /**
   * @param {number} first the group's first member
   * @param {number} newParent
   */
  addGroup(first, newParent) {
    const { old, parent, fn, nodeOf, twin } = this, id = this.size++;
    parent[id] = newParent;
    fn[id] = old.fn[first];
    if (twin[first] >= 0 || this.isTouched[first]) {
      for (let member = first; member >= 0; member = twin[member]) this.groupChildren(member, nodeOf[member] = id);
      return;
    }
    const shift = id - first, end = old.end[first];
    nodeOf[first] = id;
    for (let node = first + 1; node < end; node++) {
      nodeOf[node] = node + shift;
      parent[node + shift] = old.parent[node] + shift;
      fn[node + shift] = old.fn[node];
    }
    this.size = end + shift;
  }

  rehouse() {
    const { isTouched, nodeOf, old: { size, end }, plan: { home } } = this;
    for (let node = 0; node < size; node = isTouched[node] ? node + 1 : end[node]) nodeOf[node] = home[node] < 0 ? -1 : nodeOf[home[node]];
  }

  /** @returns {{tree: Tree, nodeOf: Int32Array}} the tree, and by old node the one that has its samples or -1 */
  build() {
    const { pending } = this;
    this.findTouched();
    this.listChildren();
    this.groupChildren(-1, -1);
    while (pending.length) {
      const parent = /** @type {number} */ (pending.pop());
      this.addGroup(/** @type {number} */ (pending.pop()), parent);
    }
    this.rehouse();
    return { tree: new Tree(this.parent.subarray(0, this.size), this.fn.subarray(0, this.size)), nodeOf: this.nodeOf };
  }
}
