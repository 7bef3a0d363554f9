// SPDX-License-Identifier: GPL-2.0-only
// How the states of threads look. States differ in lightness and along the axis from orange
// to blue, and runnable has stripes, so that nobody has to tell red from green.

/** By state: the colour, and that of the stripes if it has any. */
const STATE_COLOURS = {
  light: [["#c4c4c8"], ["#f59e57"], ["#fbf0a0", "#e6cb45"], ["#d5dfeb"], ["#62aaf0"]],
  dark: [["#55555c"], ["#b4531a"], ["#5c5410", "#7a701a"], ["#343e4d"], ["#1f69c0"]],
};

/** @param {number} state */
const stateColours = (state) => STATE_COLOURS[isDark() ? "dark" : "light"][state];

/** @param {number} state */
function stateFill(state) {
  const [colour, stripe] = stateColours(state);
  return stripe ? stripes(colour, stripe) : colour;
}

/** @param {number} state */
function stateBackground(state) {
  const [colour, stripe] = stateColours(state);
  return stripe ? stripedBackground(colour, stripe) : colour;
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
