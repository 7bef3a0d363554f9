// SPDX-License-Identifier: GPL-2.0-only
// Elements and figures. Names from a recording only ever become text nodes.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string | Node} content
 * @param {string} title
 * @param {() => void} onPress
 */
function button(content, title, onPress) {
  return Object.assign(element("button", "", content), { title, onclick: onPress });
}

/** @param {string} colour */
function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

/**
 * Fills `host` anew. If it had the keyboard's focus, the button in the same place gets it.
 * @param {HTMLElement} host
 * @param {() => void} fill
 */
function refill(host, fill) {
  const place = [...host.querySelectorAll("button")].findIndex((one) => one === document.activeElement);
  fill();
  const buttons = host.querySelectorAll("button");
  if (place >= 0) buttons[Math.min(place, buttons.length - 1)]?.focus({ preventScroll: true });
}

/** For measuring the text of elements. */
const ruler = lazy(() => {
  const context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  context.font = getComputedStyle(document.body).font;
  return context;
});

/**
 * A template's own name comes after all of its class's arguments, so a long one must not just be cut off.
 * @param {string} label
 * @param {number} room in pixels
 */
const shortened = (label, room) => fitted(ruler(), label, room);

/**
 * A function's name, with its file faint after it.
 * @param {Profile} profile
 * @param {number} fn
 * @param {number} room in pixels; a longer name is shortened as in the graphs
 */
function nameOf(profile, fn, room) {
  const { label, place } = profile.parts(fn);
  const made = element("span", "name", shortened(label, room), place && element("span", "faint", ` ${baseName(place)}`));
  made.title = profile.name(fn);
  return made;
}

/** @param {(string | false | null | undefined)[]} facts */
const joinFacts = (facts) => facts.filter(Boolean).join(" \u00b7 ");

/** @param {number} percent */
const formatPercent = (percent) => `${percent.toFixed(2)}%`;

const COUNT_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT_COUNT_FORMAT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} count */
const formatCount = (count) => COUNT_FORMAT.format(count);

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} time in nanoseconds */
function formatTime(time) {
  /** @type {[number, string][]} */
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]];
  const [size, unit] = units.find(([least]) => time >= least * 0.9995) ?? [1, time ? "ns" : "s"];
  const digits = time < 10 * size ? 2 : time < 100 * size ? 1 : 0;
  return `${(time / size).toFixed(size > 1 ? digits : 0)} ${unit}`;
}

/**
 * A weight in its event's own unit.
 * @param {Sums} sums
 * @param {number} weight
 */
function formatAmount(sums, weight) {
  return sums.eventData.isTime ? formatTime(weight) : (weight < 1e6 ? COUNT_FORMAT : SHORT_COUNT_FORMAT).format(weight);
}

/**
 * @param {Sums} sums
 * @param {number} figure as Sums.compare() gives it
 * @param {boolean} [byAmount]
 */
const formatFigure = (sums, figure, byAmount = sums.byAmount) => (byAmount ? formatAmount(sums, figure) : formatPercent(figure));

/**
 * @param {Sums} sums
 * @param {number} weight
 */
const formatWeight = (sums, weight) => formatFigure(sums, sums.byAmount ? weight : sums.now.percent(weight));

/**
 * @param {Sums} sums
 * @param {{before: number, after: number}} figures
 * @param {boolean} [byAmount]
 */
function formatChange(sums, { before, after }, byAmount = sums.byAmount) {
  const size = formatFigure(sums, Math.abs(after - before), byAmount);
  return size === formatFigure(sums, 0, byAmount) ? size : `${after > before ? "+" : "\u2212"}${size}`;
}
