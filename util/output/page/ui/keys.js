// SPDX-License-Identifier: GPL-2.0-only
// The keyboard: one table, from which the keys work and the help is made.

const ARROWS = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];
/** @type {Record<string, string>} */
const VIEW_KEYS = { f: "flame", i: "inverted", o: "order", c: "callers", t: "table" };

/** @type {{keys: string[], label?: string, help: string, press: (key: string, event: KeyboardEvent) => void}[]} */
const KEYS = [
  { keys: Object.keys(VIEW_KEYS), help: "Flame graph, inverted, time order, callers and callees, table", press: (key) => showView(VIEW_KEYS[key]) },
  { keys: ARROWS, label: "Arrows", help: "Move the selection. In time order, Shift with left or right moves the view", press: onArrow },
  { keys: ["Enter"], help: "Zoom to the selection", press: () => currentView().enter() },
  { keys: ["Escape"], label: "Esc", help: "Zoom out; then clear the selection, the search and the range", press: backOut },
  { keys: ["+", "=", "-"], label: "+ -", help: "In time order, zoom in or out. So does the wheel with Ctrl", press: (key) => zoomOrder(key === "-" ? 2 : 0.5) },
  { keys: ["/"], help: "Search", press: () => finder.field.select() },
  { keys: ["n", "N"], help: "Go to the next or the previous match", press: (key) => finder.step(key === "n" ? 1 : -1) },
  { keys: ["a"], help: "Show all frames, or only the language's", press: () => showFrames(!address.state.onlyLanguage) },
  ...Object.entries(ACTIONS).map(([action, { verb, key, effect }]) => ({
    keys: [key, key.toUpperCase()],
    help: `${verb} the selected function, or its library: ${effect.toLowerCase()}`,
    press: (/** @type {string} */ pressed) => takeStep({ action, fn: address.state.fn, isLibrary: pressed !== key }),
  })),
  { keys: ["r"], help: "Collapse recursion, or stop doing so", press: toggleRecursion },
  { keys: ["u"], help: "Undo the last of these steps", press: undoStep },
  { keys: ["e"], help: "Unfold or fold long trunks", press: toggleTrunks },
  { keys: ["b"], help: "In a diff, compare by share or by time", press: () => compareBy(!address.state.byAmount) },
  { keys: ["l"], help: "Show or hide the threads' lanes", press: () => overview.toggleLanes() },
  { keys: ["1", "2", "3", "4"], help: "With --wall, switch running, runnable, sleeping or io", press: (key) => overview.toggleState(STATE_NAMES[Number(key)]) },
  { keys: ["d"], help: "Light or dark colours", press: () => toggleTheme() },
  { keys: ["?"], help: "This list", press: showHelp },
];

/**
 * @param {string} key
 * @param {KeyboardEvent} event
 */
function onArrow(key, event) {
  const isSideways = key === "ArrowLeft" || key === "ArrowRight";
  if (event.shiftKey && isSideways && currentView() === views.order) views.order.panBy(key === "ArrowLeft" ? -0.25 : 0.25);
  else currentView().move(key);
  // So that Enter is for the selection, and not for a button that was pressed earlier.
  currentView().focus();
}

/** @param {number} factor */
function zoomOrder(factor) { if (currentView() === views.order) views.order.zoomBy(factor); }

function backOut() {
  address.update({ ...NO_SELECTION, ...NO_ZOOM, ...(!currentView().isZoomed() && { search: "", time: "" }) });
}

function showHelp() {
  byId("keys").replaceChildren(...KEYS.map(({ keys, label, help }) =>
    element("tr", "", element("th", "", ...(label?.split(" ") ?? keys).map((key) => element("kbd", "", key))), element("td", "", help))));
  /** @type {HTMLDialogElement} */ (byId("help")).showModal();
}

/**
 * Whether the key means something to the element that has the focus.
 * @param {KeyboardEvent} event
 */
function isForTarget({ target, key }) {
  if (!(target instanceof Element)) return false;
  if (target === finder.field || target.closest("dialog, select")) return true;
  if (key === "Enter") return Boolean(target.closest("button, input, summary, a"));
  return ARROWS.includes(key) && Boolean(target.closest("aside")) && !target.closest("button");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const entry = KEYS.find(({ keys }) => keys.includes(event.key));
  if (!entry || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isForTarget(event)) return;
  event.preventDefault();
  entry.press(event.key, event);
}
