// SPDX-License-Identifier: GPL-2.0-only
// The profile as page-data.c wrote it: functions, a tree of stacks, and the samples' sums in cells.

/**
 * @typedef {{tid: number, comm: string, event: string, baseline: boolean, state?: number}} Series
 * Only those of --wall have a state. The count of their cells is a number of slices that share the period.
 * @typedef {{state: number, time: number}} StateTime
 * @typedef {object} EventData
 * @property {string} name
 * @property {boolean} isTime whether its periods are nanoseconds
 * @property {string} [partner] the baseline's event that it is compared with
 * @property {string} [onlyMode] "user" or "kernel", if one of the two counts nothing else
 * @typedef {{series: number, runCount: number, numbers: string}} TrackData
 * @typedef {object} PageData
 * @property {string} event the one to show first
 * @property {EventData[]} events
 * @property {{name: string, inputName: string, seconds: number}} [baseline]
 * @property {[string, string][]} pmus for an event that sums several PMUs: its name and their shares
 * @property {boolean} inverted
 * @property {boolean} hasInlined
 * @property {number} slices
 * @property {number} seconds
 * @property {string[]} strings each function's name and dso
 * @property {string} kinds a digit for each function
 * @property {string} ofLanguage a 0 or a 1 for each function
 * @property {Series[]} series
 * @property {number} nodeCount
 * @property {number} cellCount
 * @property {string} numbers
 * @property {number} tick the nanoseconds in a unit of the tracks' time
 * @property {number} stride the tracks have one sample in so many
 * @property {TrackData[]} tracks
 * @property {Listings} listings
 */

/** As in enum flame_kind. The last is the page's own, for JIT code that is of the language. */
const KIND = { unknown: 0, kernel: 1, bpf: 2, native: 3, jit: 4, inlined: 5, command: 6, cut: 7, language: 8 };
const KIND_NAMES = ["unknown", "kernel", "BPF", "native", "JIT", "inlined", "command", "cut stack", "language"];
const STATE_NAMES = ["unknown", "running", "runnable", "sleeping", "io"];
const BUSY_STATES = ["running", "io"].map((name) => STATE_NAMES.indexOf(name));
/** A thread is idle if it is busy for less than one part in so many of its time. */
const IDLE_RATIO = 1000, STARVED_RATIO = 10;

/**
 * @template T
 * @param {() => T} compute
 * @returns {() => T} the same, but it computes only once
 */
function lazy(compute) {
  /** @type {{value: T} | undefined} */
  let known;
  return () => (known ??= { value: compute() }).value;
}

/** Remembers one value, for as long as what it is made from stays the same. @template T */
class Memo {
  /** @type {{keys: unknown[], value: T} | null} */
  #known = null;

  /**
   * @param {unknown[]} keys
   * @param {() => T} compute
   */
  get(keys, compute) {
    if (!this.#known?.keys.every((key, i) => key === keys[i])) this.#known = { keys, value: compute() };
    return this.#known.value;
  }
}

/** Reads numbers of seven bits a byte. */
class NumberReader {
  /** @param {string} base64 */
  constructor(base64) {
    const { fromBase64 } = /** @type {{fromBase64?: (text: string) => Uint8Array}} */ (Uint8Array);
    this.bytes = fromBase64 ? fromBase64(base64) : NumberReader.decodeSlowly(base64);
    this.at = 0;
  }

  /** @param {string} base64 */
  static decodeSlowly(base64) {
    const text = atob(base64), bytes = new Uint8Array(text.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
    return bytes;
  }

  next() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }
}

/** Stacks. Nodes are in preorder, so a parent comes before its children and a subtree is a range. */
class Tree {
  /**
   * @param {Int32Array} parent -1 at the top
   * @param {Int32Array} fn
   */
  constructor(parent, fn) {
    const size = fn.length, end = new Int32Array(size);
    for (let node = size - 1; node >= 0; node--) {
      end[node] ||= node + 1;
      if (parent[node] >= 0) end[parent[node]] ||= end[node];
    }
    this.size = size;
    this.parent = parent;
    this.fn = fn;
    /** The first node after each one's subtree. */
    this.end = end;
  }

  /**
   * @param {number} node
   * @returns {number[]} the nodes from the top down to it
   */
  stack(node) {
    const nodes = [];
    for (; node >= 0; node = this.parent[node]) nodes.push(node);
    return nodes.reverse();
  }

  /**
   * @param {Uint8Array} wanted by function
   * @returns {number[]} their nodes, but for those that lie under another
   */
  outermost(wanted) {
    const { fn, end, size } = this, nodes = [];
    for (let node = 0; node < size; node = wanted[fn[node]] ? end[node] : node + 1) if (wanted[fn[node]]) nodes.push(node);
    return nodes;
  }
}

/** One thread's part of one event. */
class Thread {
  /** @param {Series} series */
  constructor(series) {
    this.tid = series.tid;
    this.isWall = series.state !== undefined;
    this.name = series.comm;
    this.namedUntil = 0;
    this.times = STATE_NAMES.map(() => 0);
    /** @type {number[]} */
    this.series = [];
    /** Its percentage of the work of all threads. */
    this.share = 0;
  }

  total() { return this.times.reduce((sum, time) => sum + time); }
  /** Every thread of --wall has about as much time, so there only the busy part counts. */
  work() { return this.isWall ? BUSY_STATES.reduce((sum, state) => sum + this.times[state], 0) : this.total(); }
  isIdle() {
    const starved = this.times[STATE_NAMES.indexOf("runnable")];
    return this.work() < Math.floor(this.total() / IDLE_RATIO) && starved < this.total() / STARVED_RATIO;
  }
}

class Profile {
  /** @param {PageData} data */
  constructor(data) {
    const numbers = new NumberReader(data.numbers);
    this.data = data;
    this.functionCount = data.kinds.length;
    this.kinds = new Uint8Array(this.functionCount).map((_, fn) =>
      (Number(data.kinds[fn]) === KIND.jit && data.ofLanguage[fn] === "1" ? KIND.language : Number(data.kinds[fn])));
    this.kindsPresent = new Set(this.kinds);
    this.hasLanguage = this.kindsPresent.has(KIND.language);
    this.tree = Profile.readTree(numbers, data.nodeCount);
    /** Cells go by series, and this has where those of each begin. */
    this.firstCell = new Int32Array(data.series.length + 1).fill(data.cellCount);
    this.cellSlice = new Uint16Array(data.cellCount);
    this.cellNode = new Int32Array(data.cellCount);
    this.cellCount = new Float64Array(data.cellCount);
    this.cellPeriod = new Float64Array(data.cellCount);
    this.readCells(numbers);
    /** @type {Map<string, Map<number, Thread>>} */
    this.knownThreads = new Map();
    /** @type {Float64Array[]} by series */
    this.knownActivity = new Array(data.series.length);
    /** @type {NameParts[]} */
    this.knownParts = new Array(this.functionCount);
    /** Where a function is inlined it has a number of its own. By function, this is the first of those that are one. */
    this.firstCopies = lazy(() => this.findFirstCopies());
  }

  /**
   * @param {NumberReader} numbers
   * @param {number} size
   */
  static readTree(numbers, size) {
    const parent = new Int32Array(size), fn = new Int32Array(size);
    for (let node = 0; node < size; node++) {
      const step = numbers.next();
      parent[node] = step ? node - step : -1;
      fn[node] = numbers.next();
    }
    return new Tree(parent, fn);
  }

  /** @param {NumberReader} numbers */
  readCells(numbers) {
    const { slices, cellCount } = this.data;
    for (let cell = 0, place = 0, node = 0, unit = 0, series = 0; cell < cellCount; cell++) {
      const step = numbers.next();
      place += step;
      while (series * slices <= place) this.firstCell[series++] = cell;
      this.cellSlice[cell] = place % slices;
      this.cellNode[cell] = node = (step ? 0 : node) + numbers.next();
      const flagged = numbers.next(), count = Math.floor(flagged / 2);
      this.cellCount[cell] = count;
      this.cellPeriod[cell] = flagged % 2 ? numbers.next() : unit * count;
      unit = Math.floor(this.cellPeriod[cell] / count);
    }
  }

  /** Functions are numbered in the order of their names. */
  findFirstCopies() {
    return new Int32Array(this.functionCount).map((_, fn) => {
      let first = fn;
      for (let other = fn - 1; other >= 0 && this.name(other) === this.name(fn); other--) if (this.dso(other) === this.dso(fn)) first = other;
      return first;
    });
  }

  /**
   * @param {number} fn
   * @returns {Uint8Array} by function: whether it is that one, inlined or not
   */
  copiesOf(fn) {
    const first = this.firstCopies();
    return this.functionsWhere((other) => first[other] === first[fn]);
  }

  /**
   * @param {string} event
   * @param {boolean} [baseline]
   * @returns {Map<number, Thread>} by tid, the busiest first
   */
  threads(event, baseline = false) {
    const key = `${baseline} ${event}`, threads = this.knownThreads.get(key) ?? this.findThreads(event, baseline);
    this.knownThreads.set(key, threads);
    return threads;
  }

  /**
   * Each has the last name that it had.
   * @param {string} event
   * @param {boolean} baseline
   */
  findThreads(event, baseline) {
    /** @type {Map<number, Thread>} */
    const threads = new Map();
    this.data.series.forEach((series, index) => {
      if (series.event !== event || series.baseline !== baseline || this.firstCell[index] === this.firstCell[index + 1]) return;
      const thread = threads.get(series.tid) ?? new Thread(series);
      let sum = 0, end = 0;
      for (let cell = this.firstCell[index]; cell < this.firstCell[index + 1]; cell++) {
        sum += this.cellPeriod[cell];
        end = Math.max(end, this.cellSlice[cell] + (thread.isWall ? this.cellCount[cell] : 1));
      }
      threads.set(series.tid, thread);
      thread.series.push(index);
      thread.times[series.state ?? 0] += sum;
      if (end > thread.namedUntil) [thread.name, thread.namedUntil] = [series.comm, end];
    });
    const ranked = [...threads.values()].sort((a, b) => b.work() - a.work() || a.tid - b.tid);
    const work = ranked.reduce((sum, thread) => sum + thread.work(), 0);
    for (const thread of ranked) thread.share = work ? (100 * thread.work()) / work : 0;
    return new Map(ranked.map((thread) => [thread.tid, thread]));
  }

  /**
   * @param {string} event
   * @returns {number} what a sample weighs in every cell, or 0 if that varies
   */
  commonPeriod(event) {
    const { firstCell, cellPeriod, cellCount } = this, all = [...this.threads(event).values()].flatMap(({ series }) => series);
    const period = Math.floor(cellPeriod[firstCell[all[0]]] / cellCount[firstCell[all[0]]]);
    for (const series of all) {
      for (let cell = firstCell[series], end = firstCell[series + 1]; cell < end; cell++) if (cellPeriod[cell] !== period * cellCount[cell]) return 0;
    }
    return period;
  }

  /**
   * @param {number[]} series
   * @returns {Float64Array} their weight in each slice of time
   */
  activity(series) {
    const sum = new Float64Array(this.data.slices);
    for (const index of series) {
      const own = this.knownActivity[index] ??= this.findActivity(index);
      for (let slice = 0; slice < sum.length; slice++) sum[slice] += own[slice];
    }
    return sum;
  }

  /** @param {number} series */
  findActivity(series) {
    const { firstCell, cellSlice, cellCount, cellPeriod } = this, isWall = this.data.series[series].state !== undefined;
    const activity = new Float64Array(this.data.slices);
    for (let cell = firstCell[series], end = firstCell[series + 1]; cell < end; cell++) {
      if (isWall) for (let i = 0; i < cellCount[cell]; i++) activity[cellSlice[cell] + i] += cellPeriod[cell] / cellCount[cell];
      else activity[cellSlice[cell]] += cellPeriod[cell];
    }
    return activity;
  }

  /**
   * @param {string} event
   * @returns {number[]} the states that it has time in; none unless it is of --wall
   */
  states(event) {
    return [...STATE_NAMES.keys()].filter((state) => this.data.series.some((one) => one.event === event && one.state === state));
  }

  /**
   * @param {(fn: number) => boolean} test
   * @returns {Uint8Array} by function
   */
  functionsWhere(test) { return new Uint8Array(this.functionCount).map((_, fn) => Number(test(fn))); }

  /** @param {number} fn */
  name(fn) { return fn < 0 ? "all" : this.data.strings[2 * fn]; }
  /** @param {number} fn */
  dso(fn) { return fn < 0 ? "" : this.data.strings[2 * fn + 1]; }
  /** @param {number} fn */
  kind(fn) { return fn < 0 ? KIND.command : this.kinds[fn]; }
  /** Whether it is code, and not the name of a thread or the mark of a cut. @param {number} fn */
  isCode(fn) { return this.kind(fn) !== KIND.command && this.kind(fn) !== KIND.cut; }
  /** @param {number} fn */
  parts(fn) { return fn < 0 ? splitName("all", "", false) : this.knownParts[fn] ??= splitName(this.name(fn), this.dso(fn), this.data.ofLanguage[fn] === "1"); }
  /** @param {number} fn */
  library(fn) { return this.data.ofLanguage[fn] === "1" ? this.parts(fn).library : this.dso(fn); }
}
