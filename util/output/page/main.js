// SPDX-License-Identifier: GPL-2.0-only
// The controls. All state is in the URL's fragment, so a view can be reloaded, shared and gone back to.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const VIEWS = ["flame", "inverted", "table"];
const profile = new Profile(JSON.parse(byId("data").textContent ?? ""));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const eventPicker = /** @type {HTMLSelectElement} */ (byId("event"));
const threadPicker = /** @type {HTMLSelectElement} */ (byId("thread"));
const timeline = /** @type {HTMLCanvasElement} */ (byId("timeline"));
const graph = new Graph(/** @type {HTMLCanvasElement} */ (byId("flame")), byId("graph"), byId("extent"));
const lanes = new Lanes(profile, /** @type {HTMLCanvasElement} */ (byId("lanes")), byId("threads"), byId("lanes-extent"));
const idleSwitch = /** @type {HTMLInputElement} */ (byId("hide-idle"));
const events = [...new Set(profile.data.series.filter((one) => !one.baseline).map((one) => one.event))];

/** @type {{key: string, sums: Sums} | null} */
let cached = null;

/** What the fragment says, with anything that makes no sense put right. */
function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [from, to] = (given.get("time") ?? "").split("-").map(Number);
  const timed = from >= 0 && to > from && to <= profile.data.slices;
  const fn = Number(given.get("function") ?? -1);
  const off = (given.get("off") ?? "").split(".");
  return {
    view: VIEWS.find((view) => view === given.get("view")) ?? (profile.data.inverted ? "inverted" : "flame"),
    event: events.find((event) => event === given.get("event")) ?? profile.data.event,
    thread: given.get("thread") ?? "",
    from: timed ? from : 0,
    to: timed ? to : profile.data.slices,
    states: [...STATE_NAMES.keys()].filter((state) => !off.includes(STATE_NAMES[state])),
    hideIdle: given.get("idle") === "hide",
    folded: given.get("lanes") === "hide",
    search: given.get("search") ?? "",
    zoom: (given.get("zoom") ?? "").split(".").filter(Boolean).map(Number),
    fn: Number.isInteger(fn) && fn < profile.functionCount ? fn : -1,
    sort: given.get("sort") ?? "Self",
    dark: given.has("theme") ? given.get("theme") === "dark" : matchMedia("(prefers-color-scheme: dark)").matches,
  };
}

/**
 * @param {Record<string, string>} changes an empty value takes its key out
 * @param {boolean} [isStep] whether Back should undo it
 */
function update(changes, isStep = false) {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value) given.set(key, value);
    else given.delete(key);
  }
  history[isStep ? "pushState" : "replaceState"](null, "", `#${given}`);
  render();
}

/**
 * @param {string} text taken as it is if it is no regular expression
 * @returns {Uint8Array | null}
 */
function findMatches(text) {
  if (!text) return null;
  /** @type {(name: string) => boolean} */
  let test = (name) => name.includes(text);
  try {
    const pattern = new RegExp(text, /[A-Z]/.test(text) ? "" : "i");
    test = (name) => pattern.test(name);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  return new Uint8Array(profile.functionCount).map((_, fn) => Number(test(profile.name(fn))));
}

/** @param {Sums} sums */
function renderFooter(sums) {
  const { from, to } = readState(), each = profile.data.seconds / profile.data.slices;
  const keys = sums.baseline ? [[changeColour(0.8), "grew"], [changeColour(-0.8), "shrank"]] : sums.isWall ? []
    : KIND_NAMES.slice(0, -1).map((name, kind) => [kindColour(kind), name])
      .filter((_, kind) => profile.data.kinds.includes(String(kind)));
  const pmus = new Map(profile.data.pmus).get(readState().event);
  const amount = sums.isWall ? `${formatTime(sums.now.sum)} of thread time` : `${sums.now.samples.toLocaleString("en")} samples`;
  byId("summary").textContent = amount +
    (each ? ` from ${(from * each).toFixed(2)} to ${(to * each).toFixed(2)} s` : "") +
    (pmus ? `; the whole run by PMU: ${pmus}` : "");
  byId("legend").replaceChildren(...keys.flatMap(([colour, name]) => [swatch(colour), name]));
}

/**
 * @param {Sums} sums
 * @param {ReturnType<typeof readState>} state
 */
function renderThreads(sums, state) {
  byId("switches").hidden = byId("fold").hidden = !sums.isWall;
  byId("threads").hidden = !sums.isWall || state.folded;
  if (!sums.isWall) return;
  lanes.show(state);
  byId("fold").ariaExpanded = String(!state.folded);
  byId("fold").textContent = (lanes.shown.length < lanes.all.length ? `${lanes.shown.length} of ` : "") +
    (lanes.all.length === 1 ? "1 thread" : `${lanes.all.length} threads`);
  idleSwitch.checked = state.hideIdle;
  fillStateSwitches(byId("states"), sums);
}

function render() {
  const state = readState(), inverted = state.view === "inverted";
  const key = JSON.stringify([state.event, state.thread, state.from, state.to, state.states, state.hideIdle, inverted]);
  if (cached?.key !== key) cached = { key, sums: new Sums(profile, state, inverted) };
  const sums = cached.sums;

  document.documentElement.classList.toggle("dark", state.dark);
  for (const view of VIEWS) byId(`view-${view}`).ariaSelected = String(view === state.view);
  eventPicker.value = state.event;
  threadPicker.value = state.thread;
  if (search.value !== state.search) search.value = state.search;
  graph.matches = findMatches(state.search);
  const matched = graph.matches ? sums.matched(graph.matches) : 0;
  byId("matched").textContent = !graph.matches ? ""
    : `${sums.isWall ? `${formatTime(matched)}, ` : ""}${formatPercent(sums.now.percent(matched))} matched`;
  byId("graph").hidden = state.view === "table";
  byId("functions").hidden = state.view !== "table";
  byId("details").hidden = state.fn < 0;
  renderFooter(sums);
  renderThreads(sums, state);
  if (profile.data.seconds) drawTimeline(timeline, sums, state.from, state.to);
  if (state.fn >= 0) fillDetails(byId("details"), sums, state.fn);
  if (state.view === "table") fillTable(byId("functions"), sums, graph.matches, state.sort, state.fn);
  if (graph.selected?.sums !== sums) graph.selected = null;
  graph.zoom(sums.find(state.zoom));
}

/** @param {Box} box */
function zoomTo(box) {
  graph.selected = box.parent && box;
  update({ zoom: box.path().join("."), function: box.parent ? String(box.fn) : "" }, true);
}

/** @param {string} key an arrow */
function moveSelection(key) {
  const box = graph.selected ?? graph.zoomed;
  if (!box) return;
  const siblings = box.parent?.children() ?? [];
  const next = key === "ArrowUp" ? box.parent
    : key === "ArrowDown" ? box.children().reduce((a, b) => (b.total > a.total ? b : a), box.children()[0])
      : siblings[siblings.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)];
  if (!next) return;
  graph.selected = next;
  graph.reveal(next);
  const outside = next.start < graph.left || next.start >= graph.right || next.depth < (graph.zoomed?.depth ?? 0);
  update({ function: next.parent ? String(next.fn) : "", ...(outside ? { zoom: next.path().join(".") } : {}) });
}

/** @param {number} step */
function moveInTable(step) {
  const rows = [...byId("functions").querySelectorAll("tr[data-function]")];
  const next = rows[rows.findIndex((row) => row.ariaSelected === "true") + step];
  if (!(next instanceof HTMLElement)) return;
  next.scrollIntoView({ block: "nearest" });
  update({ function: next.dataset.function ?? "" });
}

/** @param {string} view */
const showView = (view) => update({ view, zoom: "" }, true);
const toggleTheme = () => update({ theme: readState().dark ? "light" : "dark" });
const toggleLanes = () => update({ lanes: readState().folded ? "" : "hide" });

/** @param {string} name */
function toggleState(name) {
  const { states } = readState();
  update({ off: STATE_NAMES.filter((one, state) => states.includes(state) === (one === name)).join(".") }, true);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const view = VIEWS.find((one) => one[0] === event.key);
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement) return;
  if (event.target === search) {
    if (event.key === "Escape") update({ search: "" });
    if (event.key === "Escape" || event.key === "Enter") search.blur();
    return;
  }
  if (event.key === "/") search.select();
  else if (view) showView(view);
  else if (event.key === "d") toggleTheme();
  else if (event.key === "l" && cached?.sums.isWall) toggleLanes();
  else if (cached?.sums.byState.some(({ state }) => String(state) === event.key)) toggleState(STATE_NAMES[Number(event.key)]);
  else if (event.key === "Escape" && readState().zoom.length && graph.zoomed) zoomTo(graph.zoomed.sums.root);
  else if (event.key === "Escape") update({ function: "", search: "", time: "", zoom: "" }, true);
  else if (event.key === "Enter" && graph.selected) zoomTo(graph.selected);
  else if (!event.key.startsWith("Arrow")) return;
  else if (readState().view === "table") moveInTable(event.key === "ArrowUp" || event.key === "ArrowLeft" ? -1 : 1);
  else moveSelection(event.key);
  event.preventDefault();
}

/**
 * Dragging chooses a range of time. The lanes lie under the timeline, so its scale holds for both.
 * @param {HTMLElement} target
 * @param {PointerEvent} down
 * @param {() => void} onClick for when the pointer does not move
 */
function brush(target, down, onClick) {
  if (down.button) return;
  const slices = profile.data.slices, { left, width } = timeline.getBoundingClientRect();
  /** @param {PointerEvent} event */
  const sliceAt = (event) => Math.max(0, Math.min(slices - 1, Math.floor((slices * (event.clientX - left)) / width)));
  const anchor = sliceAt(down);
  let hasMoved = false;
  target.setPointerCapture(down.pointerId);
  target.onpointermove = (event) => {
    if (Math.abs(event.clientX - down.clientX) <= 2 || Math.max(event.clientX, down.clientX) < left) return;
    update({ time: `${Math.min(anchor, sliceAt(event))}-${Math.max(anchor, sliceAt(event)) + 1}` }, !hasMoved);
    hasMoved = true;
  };
  target.onpointerup = () => hasMoved || onClick();
  target.onlostpointercapture = () => (target.onpointermove = target.onpointerup = null);
}

/** @param {Thread | undefined} thread to choose, or to let go of if it is chosen */
function toggleThread(thread) {
  if (thread) update({ thread: readState().thread === String(thread.tid) ? "" : String(thread.tid) }, true);
}

function startThreads() {
  const idle = lanes.all.filter((thread) => thread.isIdle()).length;
  byId("idle-count").textContent = `Hide idle threads (${idle})`;
  idleSwitch.onchange = () => update({ idle: idleSwitch.checked ? "hide" : "" }, true);
  byId("fold").onclick = toggleLanes;
  byId("states").onclick = ({ target }) => {
    const name = target instanceof Element && target.closest("button")?.dataset.state;
    if (name) toggleState(name);
  };
  lanes.scroller.onscroll = () => lanes.draw();
  lanes.canvas.onpointerdown = (down) => brush(lanes.canvas, down, () => toggleThread(lanes.threadAt(down)));
  lanes.canvas.onmousemove = (event) => lanes.showTooltip(byId("tooltip"), event);
  lanes.canvas.onmouseleave = () => (byId("tooltip").hidden = true);
}

/** @param {MouseEvent} event on the table or the panel */
function onPanelClick(event) {
  const target = event.target instanceof Element ? event.target.closest("[data-function], [data-sort]") : null;
  if (!(target instanceof HTMLElement)) return;
  const { sort, function: fn = "" } = target.dataset;
  update(sort ? { sort } : { function: fn === "-1" ? "" : fn }, !sort);
}

function start() {
  const threads = new Map(profile.data.series.filter((one) => !one.baseline).map((one) => [one.tid, one.comm]));
  byId("title").textContent = document.title;
  eventPicker.append(...events.map((event) => new Option(event, event)));
  threadPicker.append(new Option(`All threads (${threads.size})`, ""));
  for (const [tid, comm] of threads) threadPicker.append(new Option(`${profile.threads.get(tid)?.name ?? comm} ${tid}`, String(tid)));
  byId("overview").hidden = !profile.data.seconds;
  startThreads();

  for (const view of VIEWS) byId(`view-${view}`).onclick = () => showView(view);
  byId("theme").onclick = toggleTheme;
  eventPicker.onchange = () => update({ event: eventPicker.value }, true);
  threadPicker.onchange = () => update({ thread: threadPicker.value }, true);
  search.oninput = () => update({ search: search.value });
  timeline.onpointerdown = (down) => brush(timeline, down, () => update({ time: "" }, true));
  byId("functions").onclick = byId("details").onclick = onPanelClick;
  graph.scroller.onscroll = () => graph.draw();
  graph.canvas.onmouseleave = () => (byId("tooltip").hidden = true);
  graph.canvas.onmousemove = (event) => {
    const box = graph.boxAt(event);
    if (box?.total) showTooltip(byId("tooltip"), box, event);
    else byId("tooltip").hidden = true;
  };
  graph.canvas.onclick = (event) => {
    const box = graph.boxAt(event);
    if (box) zoomTo(box);
  };
  addEventListener("keydown", onKey);
  addEventListener("hashchange", render);
  addEventListener("resize", render);
  render();
}

start();
