// SPDX-License-Identifier: GPL-2.0-only
// The views that are flame graphs: of all stacks, inverted, and around one function.

/** A selected box that would be narrower than this many pixels is zoomed towards, until it has that share. */
const LEAST_SELECTED = 20, SELECTED_SHARE = 0.07;

/** One graph, with its zoom and its selection. */
class GraphPane {
  /**
   * @param {HTMLElement} host
   * @param {typeof CalleeBox | typeof CallerBox} boxes
   * @param {string} [side] "callers" for the upper of two graphs
   */
  constructor(host, boxes, side = "") {
    this.graph = new Graph(host, side === "callers");
    this.boxes = boxes;
    this.side = side;
    /** @type {Memo<Box>} */
    this.roots = new Memo();
    /** @type {Memo<{zoomed: Box, selected: Box | null}>} */
    this.places = new Memo();
    addTooltip(this.graph.canvas, (event) => {
      const placed = this.graph.placedAt(event);
      return placed && describeBox(placed);
    });
    this.graph.canvas.onclick = (event) => {
      const placed = this.graph.placedAt(event);
      if (placed?.folded.length) address.update({ trunks: "show" });
      else if (placed) this.zoomTo(placed.box);
    };
  }

  get scene() { return /** @type {Scene} */ (this.graph.scene); }

  /**
   * @param {Showing} showing
   * @param {number} around the function at the root, or -1
   * @param {boolean} [isActive] whether the address's zoom and selection are this graph's
   */
  show({ state, sums, matches }, around, isActive = true) {
    const root = this.roots.get([sums, around], () => this.boxes.root(sums, around));
    const places = this.places.get([root, isActive, state.fn, String(state.zoom), String(state.frame)],
      () => (isActive ? this.findPlaces(root, state) : { zoomed: root, selected: null }));
    this.graph.show({ root, ...places, matches, foldsTrunks: state.foldsTrunks && this.boxes === CalleeBox });
  }

  /**
   * The zoom gives way where the selection could not be seen in it.
   * @param {Box} root
   * @param {State} state
   */
  findPlaces(root, { zoom, frame, fn }) {
    const zoomed = root.followLoosely(zoom);
    if (fn < 0) return { zoomed, selected: null };
    const selected = [frame.length ? root.follow(frame) : null, zoomed].find((box) => box?.fn === fn) ??
      zoomed.heaviest(fn) ?? zoomed.lineage().find((box) => box.fn === fn) ?? root.heaviest(fn);
    /** @type {(box: Box, wide: Box) => boolean} */
    const shows = (box, wide) => box.holds(wide) || (wide.holds(box) && box.total * this.graph.canvas.clientWidth >= LEAST_SELECTED * wide.total);
    if (!selected || shows(selected, zoomed)) return { zoomed, selected };
    if (shows(selected, root)) return { zoomed: root, selected };
    return { zoomed: selected.lineage().find((box) => box.total * SELECTED_SHARE <= selected.total) ?? selected, selected };
  }

  /**
   * @param {Box} box
   * @param {Box} zoomed
   * @param {"step" | "gesture"} kind
   */
  select(box, zoomed, kind) {
    selectFunction(box.fn, kind, { zoom: zoomed.path().join("."), frame: box === zoomed ? "" : box.path().join("."), side: box.parent ? this.side : "" });
  }

  /** @param {Box} box */
  zoomTo(box) { this.select(box, box, "step"); }

  /** @param {string} key an arrow */
  move(key) {
    const { zoomed, selected } = this.scene, box = selected ?? zoomed, siblings = box.parent?.children() ?? [];
    const next = key === "ArrowLeft" || key === "ArrowRight" ? siblings[siblings.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)]
      : (key === "ArrowUp") === this.graph.growsUp ? box.widestChild() : box.parent;
    if (next) this.select(next, zoomed.holds(next) ? zoomed : next, "gesture");
  }
}

/** @implements {View} */
class GraphView {
  /**
   * @param {HTMLElement} host
   * @param {GraphPane} pane the one that has the selection
   */
  constructor(host, pane) {
    this.host = host;
    this.pane = pane;
    /** @type {Memo<number[]>} */
    this.ranked = new Memo();
  }

  /** @param {Showing} showing */
  show(showing) { this.pane.show(showing, -1); }
  focus() { this.pane.graph.scroller.focus(); }
  /** @param {string} key */
  move(key) { this.pane.move(key); }
  enter() { if (this.pane.scene.selected) this.pane.zoomTo(this.pane.scene.selected); }
  isZoomed() { return this.pane.scene.zoomed !== this.pane.scene.root; }
  figures() { return this.pane.scene.selected ? ["This frame: ", ...boxFigures(this.pane.scene.selected)].map((part) => element("span", "", part)) : []; }
  /** @returns {string} */
  note() { return this.pane.scene.root.total ? inlinedNote(profile) : "No samples are left to show."; }

  /** @param {Uint8Array} matches */
  matchingFunctions(matches) {
    const { sums } = this.pane.scene.root;
    return this.ranked.get([sums, matches], () => rankMatches(sums, matches));
  }

  /**
   * @param {Uint8Array} matches
   * @returns {MatchList}
   */
  listMatches(matches) {
    return listFunctions(this.matchingFunctions(matches), address.state.fn, (fn) => selectFunction(fn, "tweak", NO_ZOOM));
  }
}

class FlameView extends GraphView {
  /** @param {HTMLElement} host */
  constructor(host) {
    super(host, new GraphPane(host, CalleeBox));
    /** @type {Memo<{nodes: Int32Array, weights: Float64Array}>} */
    this.matching = new Memo();
  }

  /**
   * @param {Sums} sums
   * @param {Uint8Array} matches
   */
  static findMatching({ tree: { size, fn }, now: { total } }, matches) {
    const nodes = new Int32Array(size), weights = new Float64Array(size);
    let count = 0;
    for (let node = 0; node < size; node++) {
      if (!matches[fn[node]] || !total[node]) continue;
      nodes[count] = node;
      weights[count++] = total[node];
    }
    return { nodes: nodes.subarray(0, count), weights: weights.subarray(0, count) };
  }

  /**
   * Each matching frame, the widest first. There can be too many to sort, so places are counted.
   * @param {Uint8Array} matches
   * @returns {MatchList}
   */
  listMatches(matches) {
    const root = /** @type {CalleeBox} */ (this.pane.scene.root), { selected } = this.pane.scene, { sums } = root;
    const { nodes, weights } = this.matching.get([sums, matches], () => FlameView.findMatching(sums, matches));
    const at = selected instanceof CalleeBox ? nodes.indexOf(selected.nodes[0]) : -1;
    /** @type {(a: number, b: number) => number} below 0 if the first index comes first */
    const order = (a, b) => weights[b] - weights[a] || a - b;
    let current = at < 0 ? -1 : 0;
    for (let i = 0; at >= 0 && i < nodes.length; i++) if (order(i, at) < 0) current++;
    /** @param {number} direction */
    const step = (direction) => {
      const wraps = at < 0 || current + direction < 0 || current + direction >= nodes.length;
      let next = -1;
      for (let i = 0; i < nodes.length; i++)
        if ((wraps || direction * order(i, at) > 0) && (next < 0 || direction * order(i, next) < 0)) next = i;
      this.pane.select(/** @type {Box} */ (root.boxOf(nodes[next])), root, "gesture");
    };
    return { noun: "frame", count: nodes.length, current, step };
  }
}

/** A function's callers above it, and its callees below. */
class CallersView extends GraphView {
  /** @param {HTMLElement} host */
  constructor(host) {
    super(host, new GraphPane(byId("callees"), CalleeBox));
    this.callees = this.pane;
    this.callers = new GraphPane(byId("callers"), CallerBox, "callers");
    this.around = -1;
  }

  /** @param {Showing} showing */
  show(showing) {
    const { state, sums } = showing;
    this.around = [state.around, state.fn].find((fn) => fn >= 0) ?? CallersView.hottest(sums);
    this.pane = state.inCallers ? this.callers : this.callees;
    for (const pane of [this.callers, this.callees]) pane.show(showing, this.around, pane === this.pane);
    // From here on, selecting a frame must not move the middle.
    if (state.around < 0) address.given.set("around", String(this.around));
  }

  /** @param {Sums} sums */
  static hottest({ now: { functionSelf } }) { return functionSelf.reduce((best, self, fn) => (self > functionSelf[best] ? fn : best), 0); }

  /**
   * @param {number} fn
   * @param {"step" | "tweak"} [kind]
   */
  static centreOn(fn, kind = "step") { selectFunction(fn, kind, { ...NO_ZOOM, view: "callers", around: fn < 0 ? "" : String(fn) }); }

  /** @param {string} key */
  move(key) {
    const { root, zoomed, selected } = this.pane.scene;
    (key === "ArrowUp" && (selected ?? zoomed) === root ? this.callers : this.pane).move(key);
  }

  /** @param {Uint8Array} matches */
  listMatches(matches) { return listFunctions(this.matchingFunctions(matches), this.around, (fn) => CallersView.centreOn(fn, "tweak")); }

  note() { return this.callees.scene.root.total ? "Press c to put the selected function in the middle." : "This function has no samples here."; }
}
