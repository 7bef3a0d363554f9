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
const events = [...new Set(profile.data.series.filter((one) => !one.baseline).map((one) => one.event))];

/** @type {{key: string, sums: Sums} | null} */
let cached = null;

/** What the fragment says, with anything that makes no sense put right. */
function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [from, to] = (given.get("time") ?? "").split("-").map(Number);
  const timed = from >= 0 && to > from && to <= profile.data.slices;
  const fn = Number(given.get("function") ?? -1);
  return {
    view: VIEWS.find((view) => view === given.get("view")) ?? (profile.data.inverted ? "inverted" : "flame"),
    event: events.find((event) => event === given.get("event")) ?? profile.data.event,
    thread: given.get("thread") ?? "",
    from: timed ? from : 0,
    to: timed ? to : profile.data.slices,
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
  const keys = sums.baseline ? [[changeColour(0.8), "grew"], [changeColour(-0.8), "shrank"]]
    : KIND_NAMES.slice(0, -1).map((name, kind) => [kindColour(kind), name])
      .filter((_, kind) => profile.data.kinds.includes(String(kind)));
  const pmus = new Map(profile.data.pmus).get(readState().event);
  byId("summary").textContent = `${sums.now.samples.toLocaleString("en")} samples` +
    (each ? ` from ${(from * each).toFixed(2)} to ${(to * each).toFixed(2)} s` : "") +
    (pmus ? `; the whole run by PMU: ${pmus}` : "");
  byId("legend").replaceChildren(...keys.flatMap(([colour, name]) => [swatch(colour), name]));
}

function render() {
  const state = readState(), inverted = state.view === "inverted";
  const key = JSON.stringify([state.event, state.thread, state.from, state.to, inverted]);
  if (cached?.key !== key) cached = { key, sums: new Sums(profile, state, inverted) };
  const sums = cached.sums;

  document.documentElement.classList.toggle("dark", state.dark);
  for (const view of VIEWS) byId(`view-${view}`).ariaSelected = String(view === state.view);
  eventPicker.value = state.event;
  threadPicker.value = state.thread;
  if (search.value !== state.search) search.value = state.search;
  graph.matches = findMatches(state.search);
  byId("matched").textContent = graph.matches ? `${formatPercent(sums.now.percent(sums.matched(graph.matches)))} matched` : "";
  byId("graph").hidden = state.view === "table";
  byId("functions").hidden = state.view !== "table";
  byId("details").hidden = state.fn < 0;
  renderFooter(sums);
  if (!timeline.hidden) drawTimeline(timeline, sums.now.activity, profile.data.seconds, state.from, state.to);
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
  else if (event.key === "Escape" && readState().zoom.length && graph.zoomed) zoomTo(graph.zoomed.sums.root);
  else if (event.key === "Escape") update({ function: "", search: "", time: "", zoom: "" }, true);
  else if (event.key === "Enter" && graph.selected) zoomTo(graph.selected);
  else if (!event.key.startsWith("Arrow")) return;
  else if (readState().view === "table") moveInTable(event.key === "ArrowUp" || event.key === "ArrowLeft" ? -1 : 1);
  else moveSelection(event.key);
  event.preventDefault();
}

/** @param {PointerEvent} down */
function brush(down) {
  const slices = profile.data.slices;
  /** @param {PointerEvent} event */
  const sliceAt = (event) => Math.max(0, Math.min(slices - 1, Math.floor((slices * event.offsetX) / timeline.clientWidth)));
  const anchor = sliceAt(down);
  timeline.setPointerCapture(down.pointerId);
  update({ time: "" }, true);
  timeline.onpointermove = (event) => {
    if (Math.abs(event.clientX - down.clientX) > 2)
      update({ time: `${Math.min(anchor, sliceAt(event))}-${Math.max(anchor, sliceAt(event)) + 1}` });
  };
  timeline.onlostpointercapture = () => (timeline.onpointermove = null);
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
  for (const [tid, comm] of threads) threadPicker.append(new Option(`${comm} ${tid}`, String(tid)));
  timeline.hidden = !profile.data.seconds;

  for (const view of VIEWS) byId(`view-${view}`).onclick = () => showView(view);
  byId("theme").onclick = toggleTheme;
  eventPicker.onchange = () => update({ event: eventPicker.value }, true);
  threadPicker.onchange = () => update({ thread: threadPicker.value }, true);
  search.oninput = () => update({ search: search.value });
  timeline.onpointerdown = brush;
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
