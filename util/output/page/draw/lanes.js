// SPDX-License-Identifier: GPL-2.0-only
// A lane for each thread, with its share and its samples over time; with --wall, its states. Only
// the lanes that are on the screen are summed.

const LANE_HEIGHT = 17;
const LABEL_MARGIN = 12;

class Lanes extends Rows {
  /** @param {HTMLElement} scroller */
  constructor(scroller) {
    super(scroller, { height: LANE_HEIGHT, margin: 0 });
    /** @type {Thread[]} */
    this.shown = [];
    /** @type {Sums | null} */
    this.sums = null;
    /** @type {Thread | null | undefined} */
    this.marked = null;
    this.labelWidth = 0;
  }

  /**
   * @param {Sums} sums
   * @param {Thread[]} threads
   */
  list(sums, threads) {
    this.scroller.style.height = `${threads.length * LANE_HEIGHT}px`;
    this.sums = sums;
    this.shown = threads;
  }

  /**
   * Draws them, with one marked and in view.
   * @param {Thread | null | undefined} thread
   */
  mark(thread) {
    if (thread && thread !== this.marked && this.shown.includes(thread)) this.reveal(this.shown.indexOf(thread));
    this.marked = thread;
    this.draw();
  }

  /**
   * @param {Profile} profile
   * @param {Thread} thread
   * @returns {StateTime[][]} by slice
   */
  timesOf(profile, thread) {
    const byState = STATE_NAMES.map((_, state) => profile.activity(thread.series.filter((series) => (profile.data.series[series].state ?? 0) === state)));
    return Array.from(byState[0], (_, slice) => byState.map((activity, state) => ({ state, time: activity[slice] })));
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Thread} thread
   * @param {number} y
   * @param {boolean} isChosen
   */
  drawLabel(context, thread, y, isChosen) {
    const share = `${thread.share.toFixed(1)}%`, shareX = this.labelWidth - context.measureText(share).width - 8;
    const room = this.labelWidth - context.measureText("100.0%").width - LABEL_MARGIN - 12, middle = y + LANE_HEIGHT / 2;
    const name = fitted(context, thread.name, room);
    const used = context.measureText(name).width + 6;
    context.fillStyle = themeColour("--wash");
    if (isChosen) context.fillRect(0, y, this.labelWidth, LANE_HEIGHT);
    context.fillStyle = themeColour("--faint");
    if (used + context.measureText(String(thread.tid)).width <= room) context.fillText(String(thread.tid), LABEL_MARGIN + used, middle);
    context.fillStyle = themeColour(thread.isIdle() ? "--faint" : "--ink");
    context.fillText(name, LABEL_MARGIN, middle);
    context.fillText(share, shareX, middle);
  }

  /**
   * With --wall a sample's place in time is not exact, so a bar shows shares. States that are off leave theirs blank.
   * @param {CanvasRenderingContext2D} context
   * @param {Sums} sums
   * @param {Thread} thread
   * @param {number} y
   * @param {number} width
   */
  drawBars(context, { profile, choice, isWall, eventData }, thread, y, width) {
    const { slices, seconds } = profile.data, bySlice = this.timesOf(profile, thread), bottom = y + LANE_HEIGHT - 1;
    const isChosen = !this.marked || this.marked === thread;
    const full = eventData.isTime ? (seconds * 1e9) / slices : Math.max(...bySlice.map(sumOf));
    /** @param {number} slice */
    const edge = (slice) => this.labelWidth + Math.round((slice * (width - this.labelWidth)) / slices);
    context.fillStyle = themeColour("--accent");
    bySlice.forEach((times, slice) => {
      const shown = times.filter(({ state, time }) => time && (!isWall || choice.states.includes(state))), x = edge(slice);
      if (!shown.length) return;
      const size = Math.max(1, (LANE_HEIGHT - 2) * Math.min(1, sumOf(shown) / (isWall ? sumOf(times) : full)));
      context.globalAlpha = (isChosen && slice >= choice.from && slice < choice.to ? 1 : 0.35) * (isWall ? 1 : 0.55);
      if (isWall) fillStacked(context, shown, x, bottom, edge(slice + 1) - x, size);
      else context.fillRect(x, bottom - size, edge(slice + 1) - x, size);
    });
    context.globalAlpha = 1;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   */
  paint(context, width) {
    const { sums, shown } = this;
    this.labelWidth = parseFloat(themeColour("--label-width"));
    for (let lane = this.rowAt(0); sums && lane < shown.length && this.isOnScreen(lane); lane++) {
      this.drawLabel(context, shown[lane], this.top(lane), shown[lane] === this.marked);
      this.drawBars(context, sums, shown[lane], this.top(lane), width);
    }
    return shown.length;
  }

  /**
   * @param {MouseEvent} event
   * @returns {Thread | undefined}
   */
  threadAt(event) { return this.shown[this.rowAt(event.offsetY)]; }
}
