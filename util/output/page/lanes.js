// SPDX-License-Identifier: GPL-2.0-only
// A lane for each thread of a recording of --wall, with its states over time. Only the lanes that are
// on the screen are summed and drawn.

const LANE_HEIGHT = 17;
const LABEL_MARGIN = 12;

class Lanes {
  /**
   * @param {Profile} profile
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement} scroller
   * @param {HTMLElement} extent makes the scroller as tall as all lanes
   */
  constructor(profile, canvas, scroller, extent) {
    this.profile = profile;
    this.canvas = canvas;
    this.scroller = scroller;
    this.extent = extent;
    this.labelWidth = parseFloat(themeColour("--label-width"));
    this.all = [...profile.threads.values()].sort((a, b) => b.busy() - a.busy() || a.tid - b.tid);
    this.shown = this.all;
    /** @type {Choice | null} */
    this.choice = null;
  }

  /** @param {Choice} choice */
  show(choice) {
    const isAnotherThread = choice.thread !== this.choice?.thread;
    this.choice = choice;
    this.shown = this.all.filter((thread) => !choice.hideIdle || !thread.isIdle());
    const height = this.shown.length * LANE_HEIGHT;
    this.scroller.style.height = `${height}px`;
    this.extent.style.height = `${height - this.canvas.clientHeight}px`;
    if (isAnotherThread) this.reveal(this.shown.findIndex((thread) => String(thread.tid) === choice.thread));
    this.draw();
  }

  /** @param {number} lane */
  reveal(lane) {
    if (lane < 0) return;
    const y = lane * LANE_HEIGHT;
    this.scroller.scrollTop = Math.min(y, Math.max(this.scroller.scrollTop, y + LANE_HEIGHT - this.canvas.clientHeight));
  }

  /**
   * @param {Thread} thread
   * @returns {StateTime[][]} by slice
   */
  timesOf(thread) {
    const { cellPlace, cellCount, cellPeriod, data: { series, slices } } = this.profile;
    const times = Array.from({ length: slices }, () => STATE_NAMES.map((_, state) => ({ state, time: 0 })));
    for (const cell of thread.cells) {
      const first = cellPlace[cell] % slices, { state = 0 } = series[(cellPlace[cell] - first) / slices];
      for (let i = 0; i < cellCount[cell]; i++) times[first + i][state].time += cellPeriod[cell] / cellCount[cell];
    }
    return times;
  }

  /** @param {number} slice */
  edge(slice) {
    return this.labelWidth + Math.round((slice * (this.canvas.clientWidth - this.labelWidth)) / this.profile.data.slices);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Thread} thread
   * @param {number} y
   * @param {boolean} isChosen
   */
  drawLabel(context, thread, y, isChosen) {
    const tid = String(thread.tid), tidX = this.labelWidth - context.measureText(tid).width - 8;
    context.fillStyle = themeColour("--wash");
    if (isChosen) context.fillRect(0, y, this.labelWidth, LANE_HEIGHT);
    context.fillStyle = themeColour("--faint");
    context.fillText(tid, tidX, y + LANE_HEIGHT / 2);
    context.fillStyle = themeColour(thread.isIdle() ? "--faint" : "--ink");
    context.fillText(fitted(context, thread.name, tidX - LABEL_MARGIN - 4), LABEL_MARGIN, y + LANE_HEIGHT / 2);
  }

  /**
   * A sample's place in time is not exact, so a bar shows shares. States that are off leave theirs blank.
   * @param {CanvasRenderingContext2D} context
   * @param {Thread} thread
   * @param {number} y
   * @param {Choice} choice
   */
  drawBars(context, thread, y, choice) {
    const isChosen = !choice.thread || choice.thread === String(thread.tid);
    this.timesOf(thread).forEach((times, slice) => {
      const shown = times.filter(({ state, time }) => time && choice.states.includes(state)), x = this.edge(slice);
      if (!shown.length) return;
      context.globalAlpha = isChosen && slice >= choice.from && slice < choice.to ? 1 : 0.35;
      fillStacked(context, shown, x, y + LANE_HEIGHT - 1, this.edge(slice + 1) - x, ((LANE_HEIGHT - 2) * sumOf(shown)) / sumOf(times));
    });
    context.globalAlpha = 1;
  }

  draw() {
    const choice = this.choice, top = this.scroller.scrollTop;
    if (!choice || !this.canvas.clientHeight) return;
    const context = prepare(this.canvas), first = Math.floor(top / LANE_HEIGHT);
    this.shown.slice(first, Math.ceil((top + this.canvas.clientHeight) / LANE_HEIGHT)).forEach((thread, i) => {
      const y = (first + i) * LANE_HEIGHT - top;
      this.drawLabel(context, thread, y, choice.thread === String(thread.tid));
      this.drawBars(context, thread, y, choice);
    });
  }

  /**
   * @param {MouseEvent} event
   * @returns {Thread | undefined}
   */
  threadAt(event) { return this.shown[Math.floor((event.offsetY + this.scroller.scrollTop) / LANE_HEIGHT)]; }

  /**
   * @param {HTMLElement} tooltip
   * @param {MouseEvent} event
   */
  showTooltip(tooltip, event) {
    const thread = this.threadAt(event);
    tooltip.hidden = true;
    if (!thread) return;
    const facts = [`thread ${thread.tid}`, `${formatTime(thread.total())} in all`, thread.isIdle() ? "idle" : ""];
    tooltip.replaceChildren(element("b", "", `${thread.name}  `), element("span", "faint", facts.filter(Boolean).join(" \u00b7 ")),
      timesLine(thread.times.map((time, state) => ({ state, time })).filter(({ time }) => time)));
    placeTooltip(tooltip, event);
  }
}
