// SPDX-License-Identifier: GPL-2.0-only
// How time and the states of threads look. States differ in lightness and along the axis from orange
// to blue, and runnable has stripes, so that nobody has to tell red from green.

/** By state: the colour, and that of the stripes if it has any. */
const STATE_COLOURS = {
  light: [["#c4c4c8"], ["#f59e57"], ["#fbf0a0", "#e6cb45"], ["#d5dfeb"], ["#62aaf0"]],
  dark: [["#55555c"], ["#b4531a"], ["#5c5410", "#7a701a"], ["#343e4d"], ["#1f69c0"]],
};
const STRIPE_STEP = 6;

/** @type {Map<string, CanvasPattern | null>} */
const stripes = new Map();

/** @param {number} state */
const stateColours = (state) => STATE_COLOURS[isDark() ? "dark" : "light"][state];

/**
 * @param {string} colour
 * @param {string} stripe
 */
function makeStripes(colour, stripe) {
  const tile = Object.assign(document.createElement("canvas"), { width: STRIPE_STEP, height: STRIPE_STEP });
  const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  context.fillStyle = colour;
  context.fillRect(0, 0, STRIPE_STEP, STRIPE_STEP);
  context.fillStyle = stripe;
  for (let i = 0; i < 2 * STRIPE_STEP; i++) context.fillRect(i - 2, (2 * STRIPE_STEP - 1 - i) % STRIPE_STEP, 2, 1);
  return context.createPattern(tile, "repeat");
}

/** @param {number} state */
function stateFill(state) {
  const [colour, stripe] = stateColours(state);
  if (stripe && !stripes.has(colour)) stripes.set(colour, makeStripes(colour, stripe));
  return stripes.get(colour) ?? colour;
}

/** @param {number} state */
function stateBackground(state) {
  const [colour, stripe] = stateColours(state);
  return stripe ? `repeating-linear-gradient(135deg, ${colour} 0 2.5px, ${stripe} 2.5px 4px)` : colour;
}

/** @param {StateTime[]} times */
const sumOf = (times) => times.reduce((sum, { time }) => sum + time, 0);

/**
 * @param {StateTime[]} times a state may be there more than once
 * @returns {number[]} each state's part of their sum
 */
function stateShares(times) {
  const sums = STATE_NAMES.map(() => 0), all = sumOf(times);
  for (const { state, time } of times) sums[state] += time / all;
  return sums;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {StateTime[]} times
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @param {number} height
 */
function fillSideBySide(context, times, x, y, width, height) {
  stateShares(times).forEach((share, state) => {
    if (!share) return;
    context.fillStyle = stateFill(state);
    context.fillRect(x, y, share * width, height);
    x += share * width;
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {StateTime[]} times
 * @param {number} x
 * @param {number} bottom
 * @param {number} width
 * @param {number} height
 */
function fillStacked(context, times, x, bottom, width, height) {
  stateShares(times).forEach((share, state) => {
    if (!share) return;
    bottom -= share * height;
    context.fillStyle = stateFill(state);
    context.fillRect(x, bottom, width, share * height);
  });
}

/** @param {number} time in nanoseconds */
function formatTime(time) {
  /** @type {[number, string][]} */
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]];
  const [size, unit] = units.find(([least]) => time >= least * 0.9995) ?? [1, time ? "ns" : "s"];
  const digits = time < 10 * size ? 2 : time < 100 * size ? 1 : 0;
  return `${(time / size).toFixed(size > 1 ? digits : 0)} ${unit}`;
}

/** @param {StateTime[]} times */
function timesLine(times) {
  return element("div", "times", ...times.map(({ state, time }) =>
    element("span", "", swatch(stateBackground(state)), `${STATE_NAMES[state]} ${formatTime(time)}`)));
}

/** @param {StateTime[]} times */
function sharesBar(times) {
  const shares = stateShares(times);
  const bar = element("div", "shares", ...times.map(({ state }) => {
    const part = element("span", "");
    Object.assign(part.style, { width: `${100 * shares[state]}%`, background: stateBackground(state) });
    return part;
  }));
  bar.title = times.map(({ state, time }) => `${STATE_NAMES[state]} ${formatTime(time)}`).join(", ");
  return bar;
}

/**
 * The legend, whose keys are switches. They are kept, so that the keyboard's focus stays on one.
 * @param {HTMLElement} host
 * @param {Sums} sums
 */
function fillStateSwitches(host, sums) {
  sums.byState.forEach(({ state, isOn, weights }, i) => {
    const button = /** @type {HTMLElement} */ (host.children[i] ?? host.appendChild(element("button", "")));
    button.replaceChildren(swatch(stateBackground(state)), `${STATE_NAMES[state]} `, element("span", "faint", formatTime(weights.sum)));
    button.dataset.state = STATE_NAMES[state];
    button.ariaPressed = String(isOn);
    button.title = `Switch this state ${isOn ? "off" : "on"} (${state})`;
  });
}
