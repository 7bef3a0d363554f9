// SPDX-License-Identifier: GPL-2.0-only
// Puts the page together, and draws it anew whenever its address changes.

const profile = new Profile(JSON.parse(byId("data").textContent ?? ""));
const address = new Address(profile, render);
const shapes = new Shapes(profile);
const overview = new Overview();
const finder = new Finder();
const views = {
  flame: new FlameView(byId("graph")),
  inverted: new GraphView(byId("inverted"), new GraphPane(byId("inverted"), CallerBox)),
  order: new OrderView(byId("order")),
  callers: new CallersView(byId("around")),
  table: new TableView(byId("functions")),
};

/** @type {WeakMap<Shape, Memo<Sums>>} by shape, so that undoing a step costs nothing */
const knownSums = new WeakMap();
/** @type {Memo<void>} */
const knownPanel = new Memo();

/** @returns {View} */
function currentView() { return views[/** @type {keyof views} */ (address.state.view)]; }

function currentSums() {
  const { state } = address, shape = shapes.get(state.onlyLanguage, state.steps);
  const memo = knownSums.get(shape) ?? new Memo();
  knownSums.set(shape, memo);
  return memo.get([state.event, state.thread, state.from, state.to, String(state.states), state.hideIdle, state.byAmount],
    () => new Sums(profile, shape, state));
}

/** @param {Showing} showing */
function showPanel({ state, sums }) {
  const panel = byId("details");
  panel.hidden = state.fn < 0;
  knownPanel.get([sums, state.fn, state.dark, innerWidth], () => {
    if (state.fn < 0) return;
    panel.scrollTop = 0;
    refill(panel, () => fillPanel(panel, sums, state.fn));
  });
}

/** @param {Showing} showing */
function markShown({ state, sums }) {
  if (state.view !== "order") return overview.mark(sums, state, profile.threads(state.event).get(Number(state.thread || NaN)));
  const { from, to } = views.order.scene.span, scale = profile.data.slices / views.order.length;
  return overview.mark(sums, { from: from * scale, to: to * scale }, views.order.thread);
}

function render() {
  const { state } = address, view = currentView(), focused = document.activeElement;
  const showing = { state, sums: currentSums(), matches: finder.search(state)?.matches ?? null };
  document.documentElement.classList.toggle("dark", state.dark);
  hideTooltip();
  for (const [name, { host }] of Object.entries(views)) {
    byId(`view-${name}`).ariaPressed = String(name === state.view);
    host.hidden = name !== state.view;
  }
  byId("zoom").hidden = state.view !== "order";
  showSteps(state);
  showComparison(showing.sums);
  showFooter(showing);
  overview.show(showing);
  showPanel(showing);
  view.show(showing);
  markShown(showing);
  finder.show(showing, view);
  byId("note").textContent = view.note();
  if (state.fn >= 0) byId("selection").replaceChildren(...view.figures());
  // Keys keep working when the element that had the focus has gone.
  if (focused !== document.body && !document.activeElement?.closest("body *")?.getClientRects().length) view.focus();
}

/** @param {string} view */
function showView(view) {
  if (view === "callers") CallersView.centreOn(address.state.fn);
  else if (view !== "order" || profile.data.tracks.length) address.update({ view, ...NO_ZOOM, frame: "", call: "", around: "" });
}

function toggleTheme() { address.update({ theme: address.state.dark ? "light" : "dark" }, "tweak"); }

function start() {
  byId("title").textContent = byId("title").title = document.title;
  byId("view-order").hidden = !profile.data.tracks.length;
  for (const view of VIEW_NAMES) byId(`view-${view}`).onclick = () => showView(view);
  byId("theme").onclick = toggleTheme;
  byId("show-help").onclick = showHelp;
  byId("zoom-in").onclick = () => zoomOrder(0.5);
  byId("zoom-out").onclick = () => zoomOrder(2);
  startSteps();
  startComparison();
  addEventListener("keydown", onKey);
  render();

  // The window can change the views' room, and so can a bar that wraps.
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  let room = "";
  new ResizeObserver(() => {
    const last = room;
    room = `${main.clientWidth} ${main.clientHeight}`;
    if (room !== last) requestAnimationFrame(render);
  }).observe(main);
}

start();
