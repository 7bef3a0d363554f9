// SPDX-License-Identifier: GPL-2.0-only
// The profile, and the sums over the part of it that is chosen. Nodes are in preorder, so a parent
// comes before its children and a subtree is a range.

/**
 * @typedef {{tid: number, comm: string, event: string, baseline: boolean, state?: number}} Series
 * Only those of --wall have a state. The count of their cells is a number of slices that share the period.
 * @typedef {{state: number, time: number}} StateTime
 * @typedef {object} PageData
 * @property {string} event
 * @property {[string, string][]} pmus for an event that sums several PMUs: its name and their shares
 * @property {boolean} inverted
 * @property {number} slices
 * @property {number} seconds
 * @property {string[]} strings each function's name and dso
 * @property {string} kinds a digit for each function
 * @property {Series[]} series
 * @property {number} nodeCount
 * @property {number} cellCount
 * @property {string} numbers
 * @property {Listings} listings
 * @typedef {{event: string, thread: string, from: number, to: number, states: number[], hideIdle: boolean}} Choice
 */

const KIND_NAMES = ["unknown", "kernel", "BPF", "native", "JIT", "inlined", "command"];
const STATE_NAMES = ["unknown", "running", "runnable", "sleeping", "io"];
const BUSY_STATES = ["running", "io"].map((name) => STATE_NAMES.indexOf(name));
/** A thread is idle if it is busy for less than one part in so many of its time. */
const IDLE_RATIO = 1000, STARVED_RATIO = 10;

/** One thread of a recording of --wall. */
class Thread {
  /** @param {Series} series */
  constructor(series) {
    this.tid = series.tid;
    this.name = series.comm;
    this.namedUntil = 0;
    this.times = STATE_NAMES.map(() => 0);
    /** @type {number[]} */
    this.cells = [];
  }

  total() { return this.times.reduce((sum, time) => sum + time); }
  busy() { return BUSY_STATES.reduce((sum, state) => sum + this.times[state], 0); }
  isIdle() {
    const starved = this.times[STATE_NAMES.indexOf("runnable")];
    return this.busy() < Math.floor(this.total() / IDLE_RATIO) && starved < this.total() / STARVED_RATIO;
  }
}

class Profile {
  /** @param {PageData} data */
  constructor(data) {
    const bytes = atob(data.numbers);
    let at = 0;
    const next = () => {
      for (let value = 0, scale = 1; ; scale *= 128) {
        const byte = bytes.charCodeAt(at++);
        value += (byte & 127) * scale;
        if (!(byte & 128)) return value;
      }
    };
    this.data = data;
    this.functionCount = data.kinds.length;
    this.hasBaseline = data.series.some((series) => series.baseline);
    this.parent = new Int32Array(data.nodeCount);
    this.fn = new Int32Array(data.nodeCount);
    this.end = new Int32Array(data.nodeCount);
    for (let node = 0; node < data.nodeCount; node++) {
      const step = next();
      this.parent[node] = step ? node - step : -1;
      this.fn[node] = next();
    }
    for (let node = data.nodeCount - 1; node >= 0; node--) {
      const parent = this.parent[node];
      this.end[node] ||= node + 1;
      if (parent >= 0) this.end[parent] ||= this.end[node];
    }
    this.cellPlace = new Int32Array(data.cellCount);
    this.cellNode = new Int32Array(data.cellCount);
    this.cellCount = new Float64Array(data.cellCount);
    this.cellPeriod = new Float64Array(data.cellCount);
    for (let cell = 0, place = 0, node = 0, unit = 0; cell < data.cellCount; cell++) {
      const step = next();
      this.cellPlace[cell] = place += step;
      this.cellNode[cell] = node = (step ? 0 : node) + next();
      const flagged = next();
      const count = Math.floor(flagged / 2);
      this.cellCount[cell] = count;
      this.cellPeriod[cell] = flagged % 2 ? next() : unit * count;
      unit = Math.floor(this.cellPeriod[cell] / count);
    }
    this.threads = this.findThreads(false);
    this.baselineThreads = this.findThreads(true);
  }

  /**
   * @param {boolean} baseline
   * @returns {Map<number, Thread>} by tid, each with the last name that it had
   */
  findThreads(baseline) {
    const { series, slices, cellCount } = this.data;
    /** @type {Map<number, Thread>} */
    const threads = new Map();
    if (series.every((one) => one.state === undefined)) return threads;
    for (let cell = 0; cell < cellCount; cell++) {
      const place = this.cellPlace[cell], one = series[Math.floor(place / slices)];
      if (one.state === undefined || one.baseline !== baseline) continue;
      const thread = threads.get(one.tid) ?? new Thread(one), end = (place % slices) + this.cellCount[cell];
      threads.set(one.tid, thread);
      thread.cells.push(cell);
      thread.times[one.state] += this.cellPeriod[cell];
      if (end > thread.namedUntil) [thread.name, thread.namedUntil] = [one.comm, end];
    }
    return threads;
  }

  /**
   * @param {string} event
   * @returns {number[]} the states that it has time in; none unless it is of --wall
   */
  states(event) {
    return [...STATE_NAMES.keys()].filter((state) => this.data.series.some((one) => one.event === event && one.state === state));
  }

  /**
   * @param {Series} series
   * @param {Choice} choice
   */
  isSwitchedOff(series, choice) {
    if (series.state === undefined) return false;
    const thread = (series.baseline ? this.baselineThreads : this.threads).get(series.tid);
    return !choice.states.includes(series.state) || (choice.hideIdle && Boolean(thread?.isIdle()));
  }

  /** @param {number} fn */
  name(fn) { return fn < 0 ? "all" : this.data.strings[2 * fn]; }
  /** @param {number} fn */
  dso(fn) { return fn < 0 ? "" : this.data.strings[2 * fn + 1]; }
  /** @param {number} fn */
  kind(fn) { return fn < 0 ? KIND_NAMES.indexOf("command") : Number(this.data.kinds[fn]); }
}

/** One side's weights: by node, and by function with recursion counted once. */
class Weights {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   * @param {boolean} baseline
   */
  constructor(profile, choice, baseline) {
    const { series, slices, nodeCount, cellCount } = profile.data;
    const sameEvent = series.some((one) => one.baseline === baseline && one.event === choice.event);
    // Threads and times of one run say nothing about another's.
    const wanted = series.map((one) => one.baseline === baseline &&
      (one.event === choice.event || !sameEvent) && !profile.isSwitchedOff(one, choice) &&
      (baseline || !choice.thread || String(one.tid) === choice.thread));
    this.self = new Float64Array(nodeCount);
    this.activity = new Float64Array(slices);
    this.sum = 0;
    this.samples = 0;
    const [from, to] = baseline ? [0, slices] : [choice.from, choice.to];
    for (let cell = 0; cell < cellCount; cell++) {
      const place = profile.cellPlace[cell], first = place % slices, index = (place - first) / slices;
      if (!wanted[index]) continue;
      const length = series[index].state === undefined ? 1 : profile.cellCount[cell];
      const each = profile.cellPeriod[cell] / length, chosen = Math.min(to, first + length) - Math.max(from, first);
      for (let slice = first; slice < first + length; slice++) this.activity[slice] += each;
      if (chosen <= 0) continue;
      this.self[profile.cellNode[cell]] += each * chosen;
      this.sum += each * chosen;
      this.samples += profile.cellCount[cell];
    }
    this.total = this.self.slice();
    for (let node = nodeCount - 1; node >= 0; node--)
      if (profile.parent[node] >= 0) this.total[profile.parent[node]] += this.total[node];

    this.functionSelf = new Float64Array(profile.functionCount);
    this.functionTotal = new Float64Array(profile.functionCount);
    const coveredUntil = new Int32Array(profile.functionCount);
    for (let node = 0; node < nodeCount; node++) {
      const fn = profile.fn[node];
      this.functionSelf[fn] += this.self[node];
      if (node < coveredUntil[fn]) continue;
      this.functionTotal[fn] += this.total[node];
      coveredUntil[fn] = profile.end[node];
    }
  }

  /** @param {number} weight */
  percent(weight) { return this.sum ? (100 * weight) / this.sum : 0; }
}

/** A box of the graph. Its children are found when they are first drawn. */
class Box {
  /**
   * @param {Sums} sums
   * @param {Box | null} parent
   * @param {number} fn
   */
  constructor(sums, parent, fn) {
    this.sums = sums;
    this.parent = parent;
    this.fn = fn;
    this.depth = 0;
    this.start = 0;
    this.total = 0;
    this.before = 0;
    /** @type {number[]} one node; or inverted, pairs of a node and the one whose samples lead to it */
    this.nodes = [];
    /** @type {Box[] | null} */
    this.found = null;
  }

  /** @returns {Box[]} */
  children() {
    if (this.found) return this.found;
    this.found = (this.sums.inverted ? this.callers() : this.callees()).filter((box) => box.total > 0);
    if (this.sums.inverted) this.found.sort((a, b) => b.total - a.total || a.fn - b.fn);
    let start = this.start;
    for (const box of this.found) {
      box.depth = this.depth + 1;
      box.start = start;
      start += box.total;
    }
    return this.found;
  }

  /** @returns {Box[]} */
  callees() {
    const { profile, now, baseline } = this.sums;
    const end = this.parent ? profile.end[this.nodes[0]] : profile.data.nodeCount;
    const boxes = [];
    for (let node = this.parent ? this.nodes[0] + 1 : 0; node < end; node = profile.end[node]) {
      const box = new Box(this.sums, this, profile.fn[node]);
      box.nodes.push(node);
      box.total = now.total[node];
      box.before = baseline ? baseline.total[node] : 0;
      boxes.push(box);
    }
    return boxes;
  }

  /** @returns {Box[]} */
  callers() {
    const { profile, now, baseline } = this.sums;
    /** @type {Map<number, Box>} */
    const boxes = new Map();
    /** @type {(node: number, leaf: number) => void} */
    const add = (node, leaf) => {
      const before = baseline ? baseline.self[leaf] : 0;
      if (node < 0 || !(now.self[leaf] || before)) return;
      const box = boxes.get(profile.fn[node]) ?? new Box(this.sums, this, profile.fn[node]);
      boxes.set(box.fn, box);
      box.nodes.push(node, leaf);
      box.total += now.self[leaf];
      box.before += before;
    };
    if (!this.parent) for (let node = 0; node < profile.data.nodeCount; node++) add(node, node);
    for (let i = 0; i < this.nodes.length; i += 2) add(profile.parent[this.nodes[i]], this.nodes[i + 1]);
    return [...boxes.values()];
  }

  /** @returns {StateTime[]} */
  times() {
    return this.sums.times((weights) => {
      if (!this.parent) return weights.sum;
      if (!this.sums.inverted) return weights.total[this.nodes[0]];
      return this.nodes.reduce((sum, node, i) => (i % 2 ? sum + weights.self[node] : sum), 0);
    });
  }

  /** @returns {number[]} the functions from the root to here */
  path() { return this.parent ? [...this.parent.path(), this.fn] : []; }
}

class Sums {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   * @param {boolean} inverted
   */
  constructor(profile, choice, inverted) {
    this.profile = profile;
    this.event = choice.event;
    this.inverted = inverted;
    this.now = new Weights(profile, choice, false);
    this.baseline = profile.hasBaseline ? new Weights(profile, choice, true) : null;
    /** Each state by itself, even if it is switched off. */
    this.byState = profile.states(choice.event).map((state) => ({
      state, isOn: choice.states.includes(state), weights: new Weights(profile, { ...choice, states: [state] }, false),
    }));
    this.isWall = this.byState.length > 0;
    this.root = new Box(this, null, -1);
    this.root.total = this.now.sum;
    this.root.before = this.baseline ? this.baseline.sum : 0;
  }

  /**
   * @param {(weights: Weights) => number} timeOf
   * @returns {StateTime[]} for the states that are switched on and have any
   */
  times(timeOf) {
    return this.byState.filter(({ isOn }) => isOn)
      .map(({ state, weights }) => ({ state, time: timeOf(weights) })).filter(({ time }) => time > 0);
  }

  /**
   * @param {number[]} path
   * @returns {Box} the deepest box on it that there is
   */
  find(path) {
    let box = this.root;
    for (const fn of path) {
      const child = box.children().find((one) => one.fn === fn);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * @param {Uint8Array} matches by function
   * @returns {number} the weight of the stacks with a match, each counted once
   */
  matched(matches) {
    const { fn, end } = this.profile;
    let weight = 0;
    for (let node = 0; node < fn.length; node = matches[fn[node]] ? end[node] : node + 1)
      if (matches[fn[node]]) weight += this.now.total[node];
    return weight;
  }

  /**
   * @param {number} fn
   * @param {boolean} callers
   * @returns {[number, number][]} functions next to it with their weights, the heaviest first
   */
  neighbours(fn, callers) {
    const profile = this.profile;
    const weights = new Float64Array(profile.functionCount), coveredUntil = new Int32Array(profile.functionCount);
    for (let node = 0; node < profile.fn.length; node++) {
      if (profile.parent[node] < 0) continue;
      const caller = profile.fn[profile.parent[node]], callee = profile.fn[node];
      const other = callers ? caller : callee;
      if ((callers ? callee : caller) !== fn || node < coveredUntil[other]) continue;
      weights[other] += this.now.total[node];
      coveredUntil[other] = profile.end[node];
    }
    return [...weights.entries()].filter((entry) => entry[1] > 0).sort((a, b) => b[1] - a[1]);
  }
}
