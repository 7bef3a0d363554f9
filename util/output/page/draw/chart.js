// SPDX-License-Identifier: GPL-2.0-only
// A flame chart: one thread's calls, each where it was in time.

/**
 * @typedef {{from: number, to: number}} Span in ticks
 * @typedef {object} ChartScene
 * @property {Calls} calls
 * @property {Span} span
 * @property {Call | null} selected
 * @property {Uint8Array | null} matches by function
 *
 * @typedef {Column & {x: number, right: number, stack: number[], followsGap: boolean}} PlacedColumn
 * @typedef {{node: number, row: number, x: number, right: number}} Bar columns in a row that have one frame
 */

/** In pixels. */
const LABEL_GAP = 14, BAND_HEIGHT = 12;

class Chart extends Rows {
  /** @param {HTMLElement} scroller */
  constructor(scroller) {
    super(scroller);
    /** @type {ChartScene | null} */
    this.scene = null;
    /** @type {PlacedColumn[]} */
    this.columns = [];
    /** @type {Bar[]} */
    this.bars = [];
    /** @type {Memo<void>} */
    this.laidOut = new Memo();
  }

  /** @param {ChartScene} scene */
  show(scene) {
    const { calls, selected } = scene, last = this.scene;
    this.scene = scene;
    this.margin = AXIS_HEIGHT + (calls.sums.isWall ? BAND_HEIGHT : 0);
    this.layOut(scene, this.canvas.clientWidth);
    if (last?.calls.track !== calls.track || last.calls.tree !== calls.tree) this.skipTrunk();
    if (selected && (selected.node !== last?.selected?.node || this.height !== this.canvas.clientHeight)) this.reveal(calls.depth(selected), 4);
    this.draw();
  }

  /** Scrolls past the rows in which one frame has most of the time, if they would fill half the screen. */
  skipTrunk() {
    /** @type {Map<number, number>} */
    const widths = new Map();
    const all = this.columns.reduce((sum, { x, right }) => sum + right - x, 0);
    let trunk = 0;
    for (const { node, row, x, right } of this.bars) {
      const width = (widths.get(node) ?? 0) + right - x;
      widths.set(node, width);
      if (width > 0.75 * all) trunk = Math.max(trunk, row);
    }
    this.offset = trunk * ROW_HEIGHT > this.canvas.clientHeight / 2 ? Math.max(0, trunk - 3) * ROW_HEIGHT : 0;
  }

  /**
   * @param {ChartScene} scene
   * @param {number} width
   */
  layOut({ calls, span: { from, to } }, width) {
    this.laidOut.get([calls, from, to, width], () => {
      const scale = width / (to - from);
      this.columns = calls.columns(from, to, 1 / scale).map((column, i, all) => {
        const x = Math.max(0, (column.start - from) * scale), right = Math.min(width, (column.end - from) * scale);
        return { ...column, x, right, stack: calls.tree.stack(calls.node[column.run]), followsGap: column.start !== all[i - 1]?.end };
      });
      this.bars = Chart.joinColumns(this.columns);
    });
  }

  /**
   * A gap of under a pixel does not end a bar. It is drawn over it.
   * @param {PlacedColumn[]} columns
   */
  static joinColumns(columns) {
    /** @type {Bar[]} */
    const bars = [];
    /** @type {Bar[]} by row */
    const open = [];
    for (const { stack, x, right } of columns) {
      let row = 0;
      for (; row < open.length && open[row].node === stack[row] && x - open[row].right < 1; row++) open[row].right = right;
      open.length = row;
      for (; row < stack.length; row++) bars.push(open[row] = { node: stack[row], row, x, right });
    }
    return bars;
  }

  /**
   * A thread that shares its CPU has many short gaps. One label may run across them, though no bar does.
   * @param {Bar[]} bars in the order of time
   */
  static placeLabels(bars) {
    /** @type {Map<number, Bar>} by node */
    const latest = new Map(), labels = [];
    for (const bar of bars) {
      const label = latest.get(bar.node);
      if (label && bar.x - label.right < LABEL_GAP) {
        label.right = bar.right;
      } else {
        labels.push({ ...bar });
        latest.set(bar.node, labels[labels.length - 1]);
      }
    }
    // Where two frames take turns, their labels would lie on each other.
    /** @type {number[]} by row */
    const taken = [];
    return labels.filter(({ row, x, right }) => right - x > LEAST_LABELLED && x >= (taken[row] ?? 0) && (taken[row] = right));
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {ChartScene} scene
   * @param {Bar[]} bars
   */
  fillBars(context, { calls: { sums, tree }, matches }, bars) {
    const { profile } = sums;
    for (const { node, row, x, right } of bars) {
      const fn = tree.fn[node], isCut = profile.kind(fn) === KIND.cut;
      context.globalAlpha = matches && !matches[fn] ? 0.45 : 1;
      context.fillStyle = matches?.[fn] ? matchColour() : isCut ? stripes(...cutColours()) : functionColour(profile, fn);
      context.fillRect(x, this.top(row), Math.max(right - x, 0.5), ROW_HEIGHT);
    }
    context.globalAlpha = 1;
  }

  /**
   * With --wall, a band under the axis has the thread's state.
   * @param {CanvasRenderingContext2D} context
   * @param {ChartScene} scene
   */
  drawStates(context, { calls: { sums, track } }) {
    for (const { run, x, right } of this.columns) {
      context.fillStyle = stateFill(sums.profile.data.series[track.series[run]].state ?? 0);
      context.fillRect(Math.round(x), AXIS_HEIGHT - 2, Math.round(right) - Math.round(x), BAND_HEIGHT);
    }
  }

  /**
   * Pales what is several calls, too short or too close to draw apart, and parts the rest.
   * @param {CanvasRenderingContext2D} context
   * @param {Bar[]} bars
   * @param {number} width
   */
  drawBreaks(context, bars, width) {
    context.fillStyle = themeColour("--paper");
    context.globalAlpha = 0.45;
    for (const { stack, shared, followsGap, x, right } of this.columns) {
      const row = stack.indexOf(shared) + 1;
      if (row < stack.length) context.fillRect(x, this.top(row), right - x, (stack.length - row) * ROW_HEIGHT);
      if (followsGap) context.fillRect(x - 0.5, this.top(0), 0.5, stack.length * ROW_HEIGHT);
    }
    context.globalAlpha = 1;
    for (const { row, x, right } of bars) if (right - x > 8) context.fillRect(right - 0.5, this.top(row), 0.5, ROW_HEIGHT);
    for (let row = this.rowAt(0); this.top(row) < this.height; row++) context.fillRect(0, this.top(row + 1) - 1, width, 1);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   */
  paint(context, width) {
    const scene = this.scene;
    if (!scene) return 0;
    this.layOut(scene, width);
    const { calls, selected, span: { from, to } } = scene, { profile } = calls.sums;
    const bars = this.bars.filter(({ row }) => this.isOnScreen(row));
    this.fillBars(context, scene, bars);
    this.drawBreaks(context, bars, width);
    context.fillStyle = themeColour("--ink");
    for (const { node, row, x, right } of Chart.placeLabels(bars))
      drawLabel(context, profile.parts(calls.tree.fn[node]), x, this.top(row), right - x);
    if (selected) {
      const [x, right] = Object.values(calls.span(selected)).map((time) => Math.max(-9, Math.min(width + 9, ((time - from) * width) / (to - from))));
      drawSelection(context, x, this.top(calls.depth(selected)), right - x);
    }
    context.clearRect(0, 0, width, this.margin);
    if (calls.sums.isWall) this.drawStates(context, scene);
    drawAxis(context, (from * profile.data.tick) / 1e9, (to * profile.data.tick) / 1e9, width);
    return this.columns.reduce((deepest, { stack }) => Math.max(deepest, stack.length), 0) + 1;
  }

  /** @param {MouseEvent} event */
  callAt({ offsetX, offsetY }) {
    const column = this.columns.find(({ x, right }) => offsetX >= x - 1 && offsetX < Math.max(right, x + 1));
    return (column && offsetY >= this.margin && this.scene?.calls.callAt(column.run, this.rowAt(offsetY))) || null;
  }
}
