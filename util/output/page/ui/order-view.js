// SPDX-License-Identifier: GPL-2.0-only
// The view of calls in time order: which thread and which span it shows, and how to move about in it.

/** In ticks. */
const SHORTEST_SPAN = 100;
const DRAG_PIXELS = 3;

/** @implements {View} */
class OrderView {
  /** @param {HTMLElement} host */
  constructor(host) {
    this.host = host;
    this.chart = new Chart(host);
    this.length = Math.max(SHORTEST_SPAN, Math.ceil((profile.data.seconds * 1e9) / profile.data.tick));
    /** @type {Map<Thread, Track>} */
    this.tracks = new Map();
    /** @type {Memo<Calls>} */
    this.calls = new Memo();
    /** @type {Memo<Call | null>} */
    this.selected = new Memo();
    /** @type {Memo<{firsts: number[], nodes: number[]}>} */
    this.matching = new Memo();
    /** @type {Thread | null} */
    this.thread = null;
    addTooltip(this.chart.canvas, (event) => {
      const call = this.chart.callAt(event), { calls } = this.scene;
      return call && [...callFigures(calls, call), ...describeFunction(profile, calls.tree.fn[call.node])];
    });
    this.chart.canvas.onpointerdown = (down) => this.startDrag(down);
    this.chart.canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
  }

  get scene() { return /** @type {ChartScene} */ (this.chart.scene); }

  /**
   * The chosen thread; or else the busiest, of those that have the selected function if any has.
   * @param {Showing} showing
   */
  chooseThread({ state, sums }) {
    const threads = profile.threads(state.event), { firstCell } = profile, { cellNode, tree } = sums.shape;
    const chosen = state.thread ? threads.get(Number(state.thread)) : null;
    if (chosen) return chosen;
    const isUnder = new Uint8Array(tree.size);
    if (state.fn >= 0) for (const node of CalleeBox.root(sums, state.fn).nodes) isUnder.fill(1, node, tree.end[node]);
    /** @param {number} series */
    const hasFunction = (series) => cellNode.subarray(firstCell[series], firstCell[series + 1]).some((node) => isUnder[node]);
    const all = [...threads.values()];
    return (state.fn >= 0 && all.find((thread) => thread.series.some(hasFunction))) || all[0];
  }

  /** @param {Showing} showing */
  show(showing) {
    const { state, sums, matches } = showing, thread = this.chooseThread(showing);
    const track = this.tracks.get(thread) ?? Track.of(profile, state.event, thread.tid);
    this.tracks.set(this.thread = thread, track);
    const calls = this.calls.get([track, sums], () => new Calls(track, sums));
    const selected = this.selected.get([calls, state.fn, String(state.call)], () => this.findSelected(calls, state));
    const range = { from: (state.from * this.length) / profile.data.slices, to: (state.to * this.length) / profile.data.slices };
    const span = state.span ?? (selected ? this.spanShowing(calls.span(selected), range) : range);
    this.chart.show({ calls, span: this.clamped(span), selected, matches });
  }

  /**
   * @param {Calls} calls
   * @param {State} state
   */
  findSelected(calls, { fn, call: [run, depth], from, to }) {
    if (fn < 0) return null;
    const named = calls.callAt(run, depth);
    if (named && calls.tree.fn[named.node] === fn) return named;
    const { nodes } = CalleeBox.root(calls.sums, fn);
    const [first, last] = [from, to].map((slice) => calls.track.runAfter((slice * this.length) / profile.data.slices));
    const inRange = calls.longest(nodes, first, last);
    return inRange ? calls.callOf(inRange.first, inRange.node) : calls.longest(nodes);
  }

  /**
   * @param {Span} span
   * @returns {Span} one within the recording
   */
  clamped({ from, to }) {
    const length = Math.min(this.length, Math.max(SHORTEST_SPAN, to - from)), start = Math.max(0, Math.min(from, this.length - length));
    return { from: start, to: start + length };
  }

  /**
   * @param {Span} call
   * @param {Span} span
   * @returns {Span} that span if the call can be seen in it, or else one around the call
   */
  spanShowing(call, span) {
    const length = span.to - span.from, width = this.chart.canvas.clientWidth;
    if ((Math.min(call.to, span.to) - Math.max(call.from, span.from)) * width >= LEAST_SELECTED * length) return span;
    const half = Math.max(call.to - call.from, Math.min(length, (call.to - call.from) / SELECTED_SHARE)) / 2, middle = (call.from + call.to) / 2;
    return { from: middle - half, to: middle + half };
  }

  /**
   * Runs are counted within a thread, so the address has to name it.
   * @param {Span} span
   */
  addressOf(span) {
    const { from, to } = this.clamped(span);
    return { span: `${Math.round(from)}-${Math.round(to)}`, thread: profile.threads(address.state.event).size > 1 ? String(this.thread?.tid) : "" };
  }

  /**
   * @param {Call | null} call
   * @param {"step" | "gesture"} kind
   * @param {Span} [span]
   */
  select(call, kind, span) {
    const { calls } = this.scene;
    if (!call) return;
    selectFunction(calls.tree.fn[call.node], kind,
      { call: `${call.first}.${calls.depth(call)}`, ...this.addressOf(span ?? this.spanShowing(calls.span(call), this.scene.span)) });
  }

  /** @param {Call | null} call */
  zoomTo(call) {
    if (!call) return;
    const { from, to } = this.scene.calls.span(call), margin = (to - from) / 20;
    this.select(call, "step", { from: from - margin, to: to + margin });
  }

  /**
   * @param {number} factor of the span's length
   * @param {number} [at] the share of the width that stays in place
   */
  zoomBy(factor, at = 0.5) {
    const { from, to } = this.scene.span, length = Math.max(SHORTEST_SPAN, (to - from) * factor), start = from + (to - from - length) * at;
    address.update(this.addressOf({ from: start, to: start + length }), "gesture");
  }

  /**
   * @param {number} share of the width
   * @param {Span} [span] to start from
   */
  panBy(share, { from, to } = this.scene.span) {
    address.update(this.addressOf({ from: from + share * (to - from), to: to + share * (to - from) }), "gesture");
  }

  /** A pinch on a touchpad comes as the wheel with Ctrl. @param {WheelEvent} event */
  onWheel(event) {
    const width = this.chart.canvas.clientWidth, sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) this.zoomBy(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), event.offsetX / width);
    else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) this.panBy(sideways / width);
    else return;
    event.preventDefault();
  }

  /** @param {PointerEvent} down */
  startDrag(down) {
    const { canvas } = this.chart, { span } = this.scene, call = this.chart.callAt(down);
    followDrag(canvas, down, (event) => this.panBy((down.clientX - event.clientX) / canvas.clientWidth, span), () => this.zoomTo(call));
  }

  focus() { this.host.focus(); }
  enter() { this.zoomTo(this.scene.selected); }
  isZoomed() { return Boolean(address.state.span); }

  /** @param {string} key */
  move(key) {
    const { calls, selected } = this.scene, { columns } = this.chart;
    const next = !selected ? (columns.length ? calls.callAt(columns[columns.length >> 1].run, 0) : null)
      : key === "ArrowUp" ? calls.callAt(selected.first, calls.depth(selected) - 1)
        : key === "ArrowDown" ? calls.longestCallee(selected) : calls.beside(selected, key === "ArrowLeft" ? -1 : 1);
    this.select(next, "gesture");
  }

  /**
   * @param {Uint8Array} matches
   * @returns {MatchList} the outermost matching calls, in the order of time
   */
  listMatches(matches) {
    const { calls, selected } = this.scene;
    const { firsts, nodes } = this.matching.get([calls, matches], () => {
      /** @type {{firsts: number[], nodes: number[]}} */
      const found = { firsts: [], nodes: [] };
      calls.forEachCall(calls.tree.outermost(matches), (node, first) => {
        found.firsts.push(first);
        found.nodes.push(node);
      });
      return found;
    });
    const place = selected ? firsts.indexOf(selected.first) : -1;
    return listByPlace("call", firsts.length, nodes[place] === selected?.node ? place : -1,
      (wanted) => this.select(calls.callOf(firsts[wanted], nodes[wanted]), "gesture"));
  }

  figures() {
    const { calls, selected } = this.scene;
    return selected ? ["This call: ", ...callFigures(calls, selected)].map((part) => element("span", "", part)) : [];
  }

  note() {
    const { stride } = profile.data, { sums } = this.scene.calls;
    return [
      `Thread ${this.thread?.name} ${this.thread?.tid}.`,
      stride > 1 && `Thinned to 1 sample in ${stride}, so brief gaps may not show; a shorter --time keeps them all.`,
      sums.isWall && "The band has its states; a short wait's place is approximate.",
      sums.baseline && "The baseline is not shown here.",
    ].filter(Boolean).join(" ");
  }
}

/**
 * @param {HTMLElement} target
 * @param {PointerEvent} down
 * @param {(event: PointerEvent, isFirst: boolean) => void} onMove
 * @param {() => void} onClick for when the pointer does not move
 */
function followDrag(target, down, onMove, onClick) {
  if (down.button) return;
  let hasMoved = false;
  target.setPointerCapture(down.pointerId);
  target.onpointermove = (event) => {
    if (!hasMoved && Math.abs(event.clientX - down.clientX) < DRAG_PIXELS) return;
    onMove(event, !hasMoved);
    hasMoved = true;
  };
  target.onpointerup = () => hasMoved || onClick();
  target.onlostpointercapture = () => (target.onpointermove = target.onpointerup = null);
}
