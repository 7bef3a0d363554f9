// SPDX-License-Identifier: GPL-2.0-only
// The controls that choose samples: the event, the range of time, the thread and its states.

class Overview {
  constructor() {
    this.timeline = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    this.eventPicker = /** @type {HTMLSelectElement} */ (byId("event"));
    this.threadPicker = /** @type {HTMLSelectElement} */ (byId("thread"));
    this.idleSwitch = /** @type {HTMLInputElement} */ (byId("hide-idle"));
    this.lanes = new Lanes(byId("threads"));
    /** @type {Memo<void>} */
    this.listedThreads = new Memo();

    byId("overview").hidden = !profile.data.seconds;
    this.eventPicker.append(...profile.data.events.map(({ name }) => new Option(name, name)));
    this.eventPicker.onchange = () => address.update({ event: this.eventPicker.value, call: "" });
    this.threadPicker.onchange = () => this.chooseThread(this.threadPicker.value);
    this.idleSwitch.onchange = () => address.update({ idle: this.idleSwitch.checked ? "hide" : "" });
    byId("fold").onclick = () => this.toggleLanes();
    byId("states").onclick = ({ target }) => {
      const name = target instanceof Element && target.closest("button")?.dataset.state;
      if (name) this.toggleState(name);
    };
    this.timeline.onpointerdown = (down) => this.brush(this.timeline, down, () => address.update({ time: "", span: "" }));
    this.timeline.onkeydown = (event) => this.onTimelineKey(event);
    this.lanes.canvas.onpointerdown = (down) => {
      const tid = String(this.lanes.threadAt(down)?.tid ?? "");
      this.brush(this.lanes.canvas, down, () => this.chooseThread(tid === address.state.thread ? "" : tid));
    };
    addTooltip(this.lanes.canvas, (event) => {
      const thread = this.lanes.threadAt(event);
      return thread && this.lanes.sums && describeThread(this.lanes.sums, thread);
    });
  }

  /** @param {string} thread */
  chooseThread(thread) { address.update({ thread, call: "" }); }

  toggleLanes() { if (!byId("fold").hidden) address.update({ lanes: this.lanes.scroller.hidden ? "show" : "hide" }, "tweak"); }

  /** @param {string} name */
  toggleState(name) {
    const { states, event } = address.state;
    if (!profile.states(event).includes(STATE_NAMES.indexOf(name))) return;
    address.update({ off: STATE_NAMES.filter((one, state) => states.includes(state) === (one === name)).join(".") });
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {"step" | "gesture"} kind
   */
  chooseRange(from, to, kind) { address.update({ time: to - from < profile.data.slices ? `${from}-${to}` : "", span: "", call: "" }, kind); }

  /**
   * Dragging chooses a range of time. The lanes lie under the timeline, so its scale holds for both.
   * @param {HTMLElement} target
   * @param {PointerEvent} down
   * @param {() => void} onClick
   */
  brush(target, down, onClick) {
    const { slices } = profile.data, { left, width } = this.timeline.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const sliceAt = (event) => Math.max(0, Math.min(slices - 1, Math.floor((slices * (event.clientX - left)) / width)));
    followDrag(target, down, (event, isFirst) => {
      const ends = [sliceAt(down), sliceAt(event)];
      this.chooseRange(Math.min(...ends), Math.max(...ends) + 1, isFirst ? "step" : "gesture");
    }, onClick);
  }

  /** Up and down make the range narrower and wider, and left and right move it. @param {KeyboardEvent} event */
  onTimelineKey(event) {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    const { from, to } = address.state, { slices } = profile.data, old = to - from;
    const length = Math.min(slices, Math.ceil(old * ({ ArrowUp: 0.5, ArrowDown: 2 }[event.key] ?? 1)));
    const shift = ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0) * Math.ceil(old / 4);
    const start = Math.max(0, Math.min(slices - length, from + Math.floor((old - length) / 2) + shift));
    this.chooseRange(start, start + length, old === slices ? "step" : "gesture");
    event.preventDefault();
  }

  /** @param {Thread[]} threads */
  listThreads(threads) {
    this.threadPicker.replaceChildren(new Option(`All threads (${formatCount(threads.length)})`, ""));
    for (const { name, tid, share, isWall } of threads)
      this.threadPicker.append(new Option(`${formatPercent(share)}${isWall ? " of the work" : ""} \u00b7 ${name} ${tid}`, String(tid)));
    byId("idle-count").textContent = `Hide idle threads (${threads.filter((thread) => thread.isIdle()).length})`;
  }

  /** Comes before the views, since it decides how much room they have. @param {Showing} showing */
  show({ state, sums }) {
    const all = [...profile.threads(state.event).values()], shown = all.filter((thread) => !state.hideIdle || !thread.isIdle());
    const hasLanes = profile.data.seconds > 0 && (sums.isWall || all.length > 1);
    const isOpen = hasLanes && (state.lanes ? state.lanes !== "hide" : sums.isWall || state.view === "order");
    this.listedThreads.get([state.event], () => this.listThreads(all));
    this.eventPicker.value = state.event;
    this.threadPicker.value = state.thread;
    this.idleSwitch.checked = state.hideIdle;
    byId("fold").hidden = !hasLanes;
    byId("fold").ariaExpanded = String(isOpen);
    byId("fold").textContent = `${shown.length < all.length ? `${formatCount(shown.length)} of ` : ""}${counted(all.length, "thread")}`;
    byId("switches").hidden = !sums.isWall;
    if (sums.isWall) fillStateSwitches(byId("states"), sums);
    this.lanes.scroller.hidden = !isOpen;
    if (isOpen) this.lanes.list(sums, shown);
  }

  /**
   * Marks what the view shows.
   * @param {Sums} sums
   * @param {{from: number, to: number}} range in slices
   * @param {Thread | null | undefined} thread
   */
  mark(sums, { from, to }, thread) {
    if (profile.data.seconds) drawTimeline(this.timeline, sums, from, to);
    this.lanes.mark(thread);
  }
}
