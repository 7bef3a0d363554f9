// SPDX-License-Identifier: GPL-2.0-only
// One thread's samples in the order of time. A run is samples in a row with the same stack, and a
// call is runs that follow each other without a gap and share a frame. Times are in ticks.

/**
 * @typedef {{node: number, first: number, last: number}} Call a node, and the runs that it lasts for
 * @typedef {object} Column one run, or several that are too short to draw apart
 * @property {number} start
 * @property {number} end
 * @property {number} run the longest of them
 * @property {number} shared the deepest node that lasts all through it, or -1
 */

class Track {
  /** @param {TrackData} data */
  constructor({ series: firstSeries, runCount, numbers: base64 }) {
    const numbers = new NumberReader(base64);
    this.start = new Float64Array(runCount);
    this.end = new Float64Array(runCount);
    this.node = new Int32Array(runCount);
    this.series = new Int32Array(runCount);
    this.samples = new Uint32Array(runCount);
    for (let run = 0, time = 0, series = firstSeries; run < runCount; run++) {
      const flagged = numbers.next();
      if (flagged & 1) time += numbers.next();
      if (flagged & 2) series = firstSeries + numbers.next();
      this.samples[run] = flagged / 4;
      this.series[run] = series;
      this.start[run] = time;
      this.end[run] = time += numbers.next();
      this.node[run] = numbers.next();
    }
  }

  /**
   * @param {Profile} profile
   * @param {string} event
   * @param {number} tid
   */
  static of({ data: { tracks, series } }, event, tid) {
    const data = tracks.find((track) => series[track.series].event === event && series[track.series].tid === tid);
    return new Track(data ?? { series: 0, runCount: 0, numbers: "" });
  }

  /**
   * @param {number} time
   * @returns {number} the first run that ends after it
   */
  runAfter(time) {
    let low = 0;
    for (let high = this.end.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.end[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

/** A track on the stacks of one shape. */
class Calls {
  /**
   * @param {Track} track
   * @param {Sums} sums
   */
  constructor(track, sums) {
    const node = sums.shape.renumber(track.node).slice();
    const isOn = sums.profile.data.series.map(({ state }) => state === undefined || sums.choice.states.includes(state));
    for (let run = 0; run < node.length; run++) if (!isOn[track.series[run]]) node[run] = -1;
    this.track = track;
    this.sums = sums;
    this.tree = sums.tree;
    /** By run; -1 for one that is not shown. */
    this.node = node;
  }

  /** Whether there is no gap before it. @param {number} run */
  follows(run) { return this.track.start[run] === this.track.end[run - 1]; }

  /**
   * @param {number} run
   * @param {number} node
   */
  isIn(run, node) { return this.node[run] >= node && this.node[run] < this.tree.end[node]; }

  /**
   * @param {number} run
   * @param {number} node on its stack
   * @returns {Call}
   */
  callOf(run, node) {
    let first = run, last = run;
    while (first > 0 && this.follows(first) && this.isIn(first - 1, node)) first--;
    while (last + 1 < this.node.length && this.follows(last + 1) && this.isIn(last + 1, node)) last++;
    return { node, first, last };
  }

  /**
   * @param {number} run
   * @param {number} depth
   */
  callAt(run, depth) {
    const node = this.tree.stack(this.node[run] ?? -1)[depth];
    return node === undefined ? null : this.callOf(run, node);
  }

  /** @param {Call} call */
  depth(call) { return this.tree.stack(call.node).length - 1; }
  /** @param {Call} call */
  span(call) { return { from: this.track.start[call.first], to: this.track.end[call.last] }; }
  /** @param {Call} call */
  samples(call) { return this.track.samples.subarray(call.first, call.last + 1).reduce((sum, count) => sum + count, 0); }

  /**
   * Visits the calls of some nodes, of which none lies under another.
   * @param {number[]} nodes
   * @param {(node: number, first: number, last: number) => void} visit
   * @param {number} [from] a run
   * @param {number} [to] the first after those
   */
  forEachCall(nodes, visit, from = 0, to = this.node.length) {
    const owner = new Int32Array(this.tree.size + 1).fill(-1), { node } = this;
    for (const one of nodes) owner.fill(one, one + 1, this.tree.end[one] + 1);
    for (let run = from; run < to; run++) {
      const called = owner[node[run] + 1], first = run;
      if (called < 0) continue;
      while (run + 1 < to && owner[node[run + 1] + 1] === called && this.follows(run + 1)) run++;
      visit(called, first, run);
    }
  }

  /**
   * @param {number[]} nodes as for forEachCall()
   * @param {number} [from]
   * @param {number} [to]
   * @returns {Call | null}
   */
  longest(nodes, from, to) {
    let best = null, most = -1;
    this.forEachCall(nodes, (node, first, last) => {
      const length = this.track.end[last] - this.track.start[first];
      if (length > most) [best, most] = [{ node, first, last }, length];
    }, from, to);
    return best;
  }

  /** @param {Call} call */
  longestCallee({ node, first, last }) {
    const { end } = this.tree, callees = [];
    for (let callee = node + 1; callee < end[node]; callee = end[callee]) callees.push(callee);
    return this.longest(callees, first, last + 1);
  }

  /**
   * @param {Call} call
   * @param {number} direction 1 for later, -1 for earlier
   * @returns {Call | null} the nearest that is as deep
   */
  beside(call, direction) {
    const { size, parent } = this.tree, wanted = this.depth(call), depths = new Int32Array(size);
    for (let node = 0; node < size; node++) depths[node] = parent[node] < 0 ? 0 : depths[parent[node]] + 1;
    for (let run = direction > 0 ? call.last + 1 : call.first - 1; run >= 0 && run < this.node.length; run += direction)
      if (this.node[run] >= 0 && depths[this.node[run]] >= wanted) return this.callAt(run, wanted);
    return null;
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} pixel how long the narrowest column is
   * @returns {Column[]}
   */
  columns(from, to, pixel) {
    const { start, end } = this.track, { node, tree } = this, columns = [];
    for (let run = this.track.runAfter(from); run < node.length && start[run] < to; run++) {
      if (node[run] < 0) continue;
      const first = run;
      let longest = run, last = run, low = node[run], high = low, hasGap = false;
      while (run + 1 < node.length && end[run + 1] - start[first] < 2 * pixel && end[last] - start[first] < pixel) {
        if (node[++run] < 0) continue;
        hasGap ||= start[run] !== end[last];
        last = run;
        if (node[run] < low) low = node[run];
        if (node[run] > high) high = node[run];
        if (end[run] - start[run] > end[longest] - start[longest]) longest = run;
      }
      while (low >= 0 && tree.end[low] <= high) low = tree.parent[low];
      columns.push({ start: start[first], end: end[last], run: longest, shared: hasGap ? -1 : low });
    }
    return columns;
  }
}
