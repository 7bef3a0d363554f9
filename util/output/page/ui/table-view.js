// SPDX-License-Identifier: GPL-2.0-only
// The table of functions. It has every one, but makes only the rows that are near the screen.

/** As in style.css. */
const TABLE_ROW_HEIGHT = 24;
/** For a swatch, and the padding of its cell. */
const SWATCH_ROOM = 36;
const SPARE_ROWS = 8;

/**
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {string} className
 * @property {(fn: number, room: number) => string | Node} cell which is told the width of the names' column
 * @property {(fn: number) => number} [figure] to sort by, the largest first
 */

/** @type {(fn: number) => Measure} */
const selfOf = (fn) => (weights) => weights.functionSelf[fn];
/** @type {(fn: number) => Measure} */
const totalOf = (fn) => (weights) => weights.functionTotal[fn];

/**
 * A function's name after its colour, which is the legend's.
 * @param {Sums} sums
 * @param {number} fn
 * @param {Measure} measure what the colour is of, in a diff
 * @param {number} room in pixels
 */
function colouredName(sums, fn, measure, room) {
  const colour = sums.profile.kind(fn) === KIND.cut ? stripedBackground(...cutColours()) : frameColour(sums, fn, measure);
  return element("span", "", sums.isWall && !sums.baseline ? "" : swatch(colour), nameOf(sums.profile, fn, room - SWATCH_ROOM),
    sums.profile.kind(fn) === KIND.inlined ? element("span", "faint", " (inlined)") : "");
}

/**
 * @param {Sums} sums
 * @returns {TableColumn[]}
 */
function tableColumns(sums) {
  /** @type {(title: string, className: string, figure: (fn: number) => number) => TableColumn} */
  const figures = (title, className, figure) => ({ title, className: `number ${className}`, figure, cell: (fn) => formatFigure(sums, figure(fn)) });
  /** @param {number} fn */
  const own = (fn) => sums.compare(selfOf(fn));
  /** @type {(TableColumn | false | null)[]} */
  const columns = [
    sums.baseline && figures("Before", "third", (fn) => own(fn).before),
    figures("Self", "", (fn) => own(fn).after),
    sums.baseline && { title: "Change", className: "number", figure: (fn) => own(fn).after - own(fn).before, cell: (fn) => formatChange(sums, own(fn)) },
    figures("Total", sums.baseline ? "third" : "", (fn) => sums.compare(totalOf(fn)).after),
    sums.isWall && {
      title: "States",
      className: "number third",
      figure: (fn) => sumOf(sums.times(totalOf(fn)).filter(({ state }) => BUSY_STATES.includes(state))),
      cell: (fn) => sharesBar(sums.times(totalOf(fn))),
    },
    { title: "Function", className: "function", cell: (fn, room) => colouredName(sums, fn, selfOf(fn), room) },
    { title: "Library", className: "library", cell: (fn) => shortLibrary(profile.library(fn)) },
  ];
  return columns.flatMap((column) => column || []);
}

/** @implements {View} */
class TableView {
  /** @param {HTMLElement} host */
  constructor(host) {
    this.host = host;
    this.extent = /** @type {HTMLElement} */ (host.firstElementChild);
    /** @type {TableColumn[]} */
    this.columns = [];
    /** @type {number[]} */
    this.functions = [];
    this.selected = -1;
    /** @type {Memo<number[]>} */
    this.sorted = new Memo();
    host.onscroll = () => this.fillRows();
  }

  /**
   * @param {Sums} sums
   * @param {TableColumn | undefined} column
   * @param {number} direction
   */
  sort({ now, baseline }, column, direction) {
    const functions = [], keys = new Float64Array(profile.functionCount), [after, before] = [now, baseline ?? now].map((side) => side.functionTotal);
    for (let fn = 0; fn < keys.length; fn++) if (profile.isCode(fn) && (after[fn] || before[fn])) functions.push(fn);
    const libraries = column?.title === "Library" ? [...new Set(functions.map((fn) => shortLibrary(profile.library(fn))))].sort() : [];
    const ranks = new Map(libraries.map((library, rank) => [library, rank]));
    if (column?.figure) for (const fn of functions) keys[fn] = -column.figure(fn);
    else if (ranks.size) for (const fn of functions) keys[fn] = ranks.get(shortLibrary(profile.library(fn))) ?? 0;
    // Functions are numbered in the order of their names.
    return functions.sort((a, b) => direction * (keys[a] - keys[b] || a - b));
  }

  /** @param {Showing} showing */
  show({ state, sums, matches }) {
    // Links from before the column had its name call it Object.
    const title = state.sort.replace(/^-/, "").replace(/^Object$/, "Library"), direction = state.sort.startsWith("-") ? -1 : 1;
    this.columns = tableColumns(sums);
    const column = this.columns.find((one) => one.title === title);
    const sorted = this.sorted.get([sums, state.sort], () => this.sort(sums, column, direction));
    this.functions = matches ? sorted.filter((fn) => matches[fn]) : sorted;
    this.selected = state.fn;
    this.extent.style.height = `${(this.functions.length + 2) * TABLE_ROW_HEIGHT}px`;
    this.fillHead(column, direction);
    this.revealSelected();
    this.fillRows();
  }

  /**
   * @param {TableColumn | undefined} sortedBy
   * @param {number} direction
   */
  fillHead(sortedBy, direction) {
    const row = /** @type {HTMLElement} */ (this.host.querySelector("thead tr"));
    refill(row, () => row.replaceChildren(...this.columns.map((column) => {
      const sort = column === sortedBy && direction > 0 ? `-${column.title}` : column.title;
      const head = element("th", column.className, button(column.title, "Sort by this column", () => address.update({ sort }, "tweak")));
      head.dataset.sort = sort;
      if (column === sortedBy) head.ariaSort = direction > 0 === Boolean(column.figure) ? "descending" : "ascending";
      return head;
    })));
  }

  revealSelected() {
    const top = this.functions.indexOf(this.selected) * TABLE_ROW_HEIGHT, { host } = this;
    if (top >= 0) host.scrollTop = Math.min(top, Math.max(host.scrollTop, top + 3 * TABLE_ROW_HEIGHT - host.clientHeight));
  }

  fillRows() {
    const first = Math.max(0, Math.floor(this.host.scrollTop / TABLE_ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(this.host.clientHeight / TABLE_ROW_HEIGHT) + 2 * SPARE_ROWS;
    const room = this.host.querySelector("th.function")?.clientWidth ?? 0;
    this.extent.style.paddingTop = `${first * TABLE_ROW_HEIGHT}px`;
    this.host.querySelector("tbody")?.replaceChildren(...this.functions.slice(first, first + count).map((fn) => {
      const row = element("tr", "", ...this.columns.map(({ className, cell }) => element("td", className, cell(fn, room))));
      row.ariaSelected = String(fn === this.selected);
      row.onclick = () => selectFunction(fn);
      return row;
    }));
  }

  /** @param {string} key */
  move(key) {
    const next = this.functions[this.functions.indexOf(this.selected) + (key === "ArrowUp" || key === "ArrowLeft" ? -1 : 1)];
    if (next !== undefined) selectFunction(next, "gesture");
  }

  focus() { this.host.focus(); }
  enter() { if (this.selected >= 0) CallersView.centreOn(this.selected); }
  isZoomed() { return false; }
  listMatches() { return listFunctions(this.functions, this.selected, (fn) => selectFunction(fn, "gesture")); }
  figures() { return []; }
  note() { return `${counted(this.functions.length, "function")}. ${inlinedNote(profile)}`; }
}
