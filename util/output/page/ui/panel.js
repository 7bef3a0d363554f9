// SPDX-License-Identifier: GPL-2.0-only
// The panel about the selected function.

const FIRST_NEIGHBOURS = 6, MORE_NEIGHBOURS = 200;
/** In pixels, for the figure before a neighbour's name. */
const FIGURE_ROOM = 72;

/**
 * Before, after and change, in both ways of comparing.
 * @param {Sums} sums
 * @param {number} fn
 */
function comparisonTable(sums, fn) {
  const head = element("tr", "", ...["", "Before", "After", "Change"].map((title) => element("th", "", title)));
  const rows = [sums.byAmount, !sums.byAmount].flatMap((byAmount) => Object.entries({ Total: totalOf(fn), Self: selfOf(fn) }).map(([title, measure]) => {
    const figures = sums.compare(measure, byAmount), isChosen = byAmount === sums.byAmount;
    return element("tr", isChosen ? "" : "faint", element("th", "", `${title} ${byAmount ? amountName(sums) : "share"}`),
      ...[figures.before, figures.after].map((figure) => element("td", "", formatFigure(sums, figure, byAmount))),
      element("td", "", isChosen ? swatch(changeColour(figures)) : "", formatChange(sums, figures, byAmount)));
  }));
  return element("table", "comparison", head, ...rows);
}

/**
 * @param {Sums} sums
 * @param {number} fn
 */
function functionFigures(sums, fn) {
  const figures = Object.entries({ "in total": totalOf(fn), "in itself": selfOf(fn) }).map(([title, measure]) => {
    const weight = measure(sums.now);
    const more = sums.isWall ? [formatPercent(sums.now.percent(weight))]
      : [counted(sums.samples(measure), "sample"), sums.eventData.isTime && formatTime(weight)];
    return element("div", "", element("b", "", formatWeight(sums, weight)), ` ${title} `, element("div", "faint", joinFacts(more)));
  });
  return element("div", "figures", ...figures);
}

/**
 * The heaviest, and a button that says how many are left.
 * @param {Sums} sums
 * @param {string} className
 * @param {[number, number][]} neighbours
 * @param {number} room for a name
 */
function neighbourList(sums, className, neighbours, room) {
  const list = element("div", `neighbours ${className}`);
  /** @param {number} count */
  const fill = (count) => {
    const rest = neighbours.length - count;
    list.replaceChildren(...neighbours.slice(0, count).map(([other, weight]) => button(
      element("span", "", element("span", "number", formatWeight(sums, weight)), colouredName(sums, other, totalOf(other), room)), "", () => selectFunction(other))));
    if (rest <= 0) return;
    const label = rest > MORE_NEIGHBOURS ? `Show ${MORE_NEIGHBOURS} of the ${formatCount(rest)} others` : `Show ${rest} more`;
    list.append(Object.assign(button(label, "", () => refill(list, () => fill(count + MORE_NEIGHBOURS))), { className: "more" }));
  };
  fill(FIRST_NEIGHBOURS);
  return list;
}

/**
 * The figures are of a function either where it is inlined or where it is called. This leads to the rest.
 * @param {Sums} sums
 * @param {number} fn
 */
function otherCopies(sums, fn) {
  const { profile, now } = sums, copies = profile.copiesOf(fn);
  const others = rankFunctions(now.functionTotal.map((total, other) => (other === fn ? 0 : total * copies[other])));
  return element("div", "neighbours copies", ...others.map((other) => {
    const label = `${formatWeight(sums, now.functionTotal[other])} in total where it is ${profile.kind(other) === KIND.inlined ? "" : "not "}inlined`;
    return Object.assign(button(label, "Select those frames", () => selectFunction(other)), { className: "more" });
  }));
}

/**
 * @param {Profile} profile
 * @param {number} fn
 */
function panelActions(profile, fn) {
  const library = element("span", "faint", `Library ${shortLibrary(profile.library(fn))}`);
  library.title = profile.library(fn);
  return [
    element("div", "actions", element("span", "group", ...stepButtons(fn, false)),
      button("Callers and callees", "Show both as graphs (c)", () => CallersView.centreOn(fn))),
    profile.isCode(fn) ? element("div", "actions", element("span", "group", ...stepButtons(fn, true)), library) : "",
  ];
}

/**
 * A name of more than about two lines is shortened, and can be opened in full.
 * @param {NameParts} parts
 * @param {number} room in pixels, for a line
 */
function panelHeading({ label, place }, room) {
  const text = shortened(label, 2 * room);
  return [
    element("h2", "", text, place && element("span", "faint", ` ${place}`)),
    text === label ? "" : element("details", "faint", element("summary", "", "Full name"), label),
  ];
}

/**
 * @param {HTMLElement} host
 * @param {Sums} sums
 * @param {number} fn
 */
function fillPanel(host, sums, fn) {
  const { profile, now } = sums, parts = profile.parts(fn), room = host.clientWidth - FIGURE_ROOM;
  const close = Object.assign(button("\u00d7", "Close", () => selectFunction(-1)), { className: "close", ariaLabel: "Close" });
  const isHidden = !now.functionTotal[fn] && !sums.baseline?.functionTotal[fn];
  host.replaceChildren(close, ...panelHeading(parts, room),
    element("p", "faint", meaningOfMark(profile, fn) ?? joinFacts([KIND_NAMES[profile.kind(fn)], !parts.place && profile.library(fn)])),
    sums.baseline ? comparisonTable(sums, fn) : functionFigures(sums, fn),
    sums.isWall ? element("p", "", timesLine(sums.times(totalOf(fn)))) : "",
    otherCopies(sums, fn),
    isHidden ? element("p", "", "It is in none of the stacks that are shown.") : "",
    Object.assign(element("p", ""), { id: "selection" }), ...panelActions(profile, fn));
  for (const [side, neighbours] of Object.entries(sums.neighbours(fn))) {
    const title = `${side === "callers" ? "Callers" : "Callees"} (${formatCount(neighbours.length)})`;
    if (neighbours.length) host.append(element("h3", "", title), neighbourList(sums, side, neighbours, room));
  }
  if (!meaningOfMark(profile, fn)) addListings(host, sums, fn);
}
