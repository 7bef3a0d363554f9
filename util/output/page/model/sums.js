// SPDX-License-Identifier: GPL-2.0-only
// The sums over the part of the profile that is chosen, on the stacks of one shape.

/**
 * @typedef {object} Choice
 * @property {string} event
 * @property {string} thread a tid, or nothing for all
 * @property {number} from the first slice of time
 * @property {number} to the first after those
 * @property {number[]} states
 * @property {boolean} hideIdle
 * @property {boolean} byAmount whether a diff compares amounts, and not shares
 */

/** One side's weights: by node, and by function with recursion counted once. */
class Weights {
  /**
   * @param {Profile} profile
   * @param {Shape} shape
   * @param {Choice} choice
   * @param {boolean} baseline
   * @param {Float64Array} [values] of the cells
   */
  constructor(profile, shape, choice, baseline, values = profile.cellPeriod) {
    this.profile = profile;
    this.shape = shape;
    this.self = new Float64Array(shape.tree.size);
    /** Of all that is chosen, even what the shape drops, so that percentages stay as they were. */
    this.sum = 0;
    this.samples = 0;
    /** The same without what it drops. */
    this.shown = 0;
    this.shownSamples = 0;
    // Threads and times of one run say nothing about another's.
    const series = [...profile.threads(choice.event, baseline).values()]
      .filter((thread) => (baseline || !choice.thread || String(thread.tid) === choice.thread) && !(choice.hideIdle && thread.isIdle()))
      .flatMap((thread) => thread.series.filter((index) => !thread.isWall || choice.states.includes(profile.data.series[index].state ?? 0)));
    for (const index of series) this.addCells(index, values, baseline ? 0 : choice.from, baseline ? profile.data.slices : choice.to);
    this.total = this.sumSubtrees();
    this.byFunction = lazy(() => this.sumFunctions());
    /** By slice, whatever range is chosen. */
    this.activity = lazy(() => profile.activity(series));
  }

  /**
   * @param {number} series
   * @param {Float64Array} values
   * @param {number} from
   * @param {number} to
   */
  addCells(series, values, from, to) {
    const { firstCell, cellSlice, cellCount, data } = this.profile, { self, shape: { cellNode } } = this;
    const isWall = data.series[series].state !== undefined;
    let shown = 0, shownSamples = 0, dropped = 0, droppedSamples = 0;
    for (let cell = firstCell[series], end = firstCell[series + 1]; cell < end && cellSlice[cell] < to; cell++) {
      const first = cellSlice[cell], count = cellCount[cell], node = cellNode[cell];
      if (first + (isWall ? count : 1) <= from) continue;
      const weight = isWall ? (values[cell] / count) * (Math.min(to, first + count) - Math.max(from, first)) : values[cell];
      if (node < 0) {
        dropped += weight;
        droppedSamples += count;
      } else {
        self[node] += weight;
        shown += weight;
        shownSamples += count;
      }
    }
    this.shown += shown;
    this.shownSamples += shownSamples;
    this.sum += shown + dropped;
    this.samples += shownSamples + droppedSamples;
  }

  sumSubtrees() {
    const total = this.self.slice(), { parent } = this.shape.tree;
    for (let node = total.length - 1; node >= 0; node--) if (parent[node] >= 0) total[parent[node]] += total[node];
    return total;
  }

  sumFunctions() {
    const { size, fn, end } = this.shape.tree, count = this.profile.functionCount, { self: ownOfNode, total: totalOfNode } = this;
    const self = new Float64Array(count), total = new Float64Array(count), coveredUntil = new Int32Array(count);
    for (let node = 0; node < size; node++) {
      self[fn[node]] += ownOfNode[node];
      if (node < coveredUntil[fn[node]]) continue;
      total[fn[node]] += totalOfNode[node];
      coveredUntil[fn[node]] = end[node];
    }
    return { self, total };
  }

  get functionSelf() { return this.byFunction().self; }
  get functionTotal() { return this.byFunction().total; }

  /** @param {number} weight */
  percent(weight) { return this.sum ? (100 * weight) / this.sum : 0; }
}

/** @typedef {(weights: Weights) => number} Measure picks one thing's weight, on any side */

class Sums {
  /**
   * @param {Profile} profile
   * @param {Shape} shape
   * @param {Choice} choice
   */
  constructor(profile, shape, choice) {
    this.profile = profile;
    this.shape = shape;
    this.tree = shape.tree;
    this.choice = choice;
    this.event = choice.event;
    this.eventData = /** @type {EventData} */ (profile.data.events.find(({ name }) => name === choice.event));
    this.now = new Weights(profile, shape, choice, false);
    this.baseline = this.eventData.partner === undefined ? null : new Weights(profile, shape, choice, true);
    /** Samples in place of periods. It means nothing with --wall. */
    this.counts = lazy(() => new Weights(profile, shape, choice, false, profile.cellCount));
    this.commonPeriod = lazy(() => profile.commonPeriod(choice.event));
    /** Each state by itself, even if it is switched off. */
    this.byState = profile.states(choice.event).map((state) => ({
      state, isOn: choice.states.includes(state), weights: new Weights(profile, shape, { ...choice, states: [state] }, false),
    }));
    this.isWall = this.byState.length > 0;
    /** Whether figures are amounts, and not percentages. */
    this.byAmount = this.baseline ? choice.byAmount : this.isWall;
  }

  /**
   * The number of samples. Where all weigh the same, as a clock's do, that needs no sums of its own.
   * @param {Measure} measure
   */
  samples(measure) {
    const period = this.commonPeriod();
    return period ? measure(this.now) / period : measure(this.counts());
  }

  /**
   * @param {Measure} measure
   * @returns {StateTime[]} for the states that are switched on and have any
   */
  times(measure) {
    return this.byState.filter(({ isOn }) => isOn)
      .map(({ state, weights }) => ({ state, time: measure(weights) })).filter(({ time }) => time > 0);
  }

  /**
   * @param {Measure} measure
   * @param {boolean} [byAmount]
   * @returns {{before: number, after: number}} as amounts or as percentages
   */
  compare(measure, byAmount = this.byAmount) {
    /** @param {Weights} weights */
    const figure = (weights) => (byAmount ? measure(weights) : weights.percent(measure(weights)));
    return { before: this.baseline ? figure(this.baseline) : 0, after: figure(this.now) };
  }

  /**
   * @param {Uint8Array} wanted by function
   * @returns {number} the weight of the stacks that have any, each counted once
   */
  weightUnder(wanted) { return this.tree.outermost(wanted).reduce((sum, node) => sum + this.now.total[node], 0); }

  /**
   * @param {number} wanted a function
   * @returns {Record<"callers" | "callees", [number, number][]>} functions with their weights, the heaviest first
   */
  neighbours(wanted) {
    const { size, parent, fn, end } = this.tree, { total } = this.now, count = this.profile.functionCount;
    const [callers, callees] = [0, 1].map(() => ({ weights: new Float64Array(count), coveredUntil: new Int32Array(count) }));
    /** @type {(side: typeof callers, other: number, node: number) => void} */
    const add = ({ weights, coveredUntil }, other, node) => {
      if (node < coveredUntil[other]) return;
      weights[other] += total[node];
      coveredUntil[other] = end[node];
    };
    for (let node = 0; node < size; node++) {
      if (parent[node] < 0) continue;
      if (fn[node] === wanted) add(callers, fn[parent[node]], node);
      if (fn[parent[node]] === wanted) add(callees, fn[node], node);
    }
    /** @type {(side: typeof callers) => [number, number][]} */
    const ranked = ({ weights }) => rankFunctions(weights).map((other) => [other, weights[other]]);
    return { callers: ranked(callers), callees: ranked(callees) };
  }
}

/**
 * @param {Float64Array} weights by function
 * @returns {number[]} those that have any, the heaviest first
 */
function rankFunctions(weights) {
  const ranked = [];
  for (let fn = 0; fn < weights.length; fn++) if (weights[fn] > 0) ranked.push(fn);
  return ranked.sort((a, b) => weights[b] - weights[a] || a - b);
}
