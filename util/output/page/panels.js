// SPDX-License-Identifier: GPL-2.0-only
// The table of functions and the panel about one. Names only ever become text nodes.

const MAX_TABLE_ROWS = 400;
const MAX_NEIGHBOURS = 12;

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

/** @param {string} colour */
function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

/** @param {number} percent */
const formatPercent = (percent) => `${percent.toFixed(2)}%`;

/**
 * @param {Sums} sums
 * @param {number} weight
 */
const formatWeight = (sums, weight) => (sums.isWall ? formatTime(weight) : formatPercent(sums.now.percent(weight)));

/**
 * @param {Sums} sums
 * @param {number} fn
 * @param {(string | Node)[]} figures
 */
function functionRow({ profile, isWall }, fn, figures) {
  const name = element("td", "", isWall ? "" : swatch(kindColour(profile.kind(fn))), profile.name(fn));
  const row = element("tr", "", ...figures.map((figure) => element("td", "number", figure)), name);
  name.title = profile.name(fn);
  row.dataset.function = String(fn);
  return row;
}

/**
 * @param {HTMLElement} host
 * @param {Sums} sums
 * @param {Uint8Array | null} matches
 * @param {string} sort a column, after a minus if it is reversed
 * @param {number} selected
 */
function fillTable(host, sums, matches, sort, selected) {
  const { profile, now, baseline } = sums;
  /** @type {Record<string, (fn: number) => number>} */
  const figures = {
    Self: (fn) => now.functionSelf[fn],
    Total: (fn) => now.functionTotal[fn],
  };
  if (sums.isWall) figures.States = (fn) =>
    sumOf(sums.times((weights) => weights.functionTotal[fn]).filter(({ state }) => BUSY_STATES.includes(state)));
  if (baseline) figures.Change = (fn) => now.percent(now.functionSelf[fn]) - baseline.percent(baseline.functionSelf[fn]);
  /** @type {(title: string, fn: number) => string | Node} */
  const cell = (title, fn) => (title === "States" ? sharesBar(sums.times((weights) => weights.functionTotal[fn]))
    : title === "Change" ? formatPercent(figures.Change(fn)) : formatWeight(sums, figures[title](fn)));
  const column = sort.replace(/^-/, ""), direction = sort === column ? 1 : -1;
  const figure = Object.hasOwn(figures, column) ? figures[column] : null;
  const shown = [...now.functionTotal.keys()].filter((fn) => KIND_NAMES[profile.kind(fn)] !== "command" &&
    (now.functionTotal[fn] || baseline?.functionTotal[fn]) && (!matches || matches[fn]));
  // Functions are numbered in the order of their names.
  shown.sort((a, b) => direction * ((figure ? figure(b) - figure(a)
    : column === "Object" ? profile.dso(a).localeCompare(profile.dso(b)) : 0) || a - b));

  host.querySelector("thead tr")?.replaceChildren(...[...Object.keys(figures), "Function", "Object"].map((title) => {
    const head = element("th", title in figures ? "number" : title === "Object" ? "dso" : "", title);
    head.dataset.sort = title === sort ? `-${title}` : title;
    if (title === column) head.ariaSort = direction > 0 === title in figures ? "descending" : "ascending";
    return head;
  }));
  const rows = shown.slice(0, MAX_TABLE_ROWS).map((fn) => {
    const row = functionRow(sums, fn, Object.keys(figures).map((title) => cell(title, fn)));
    row.append(element("td", "dso", profile.dso(fn)));
    row.ariaSelected = String(fn === selected);
    return row;
  });
  if (shown.length > rows.length) {
    const note = element("td", "faint", `${shown.length - rows.length} more; search or sort to see them`);
    note.setAttribute("colspan", "4");
    rows.push(element("tr", "", note));
  }
  host.querySelector("tbody")?.replaceChildren(...rows);
}

/**
 * @param {HTMLElement} host
 * @param {Sums} sums
 * @param {number} fn
 */
function fillDetails(host, sums, fn) {
  const { profile, now } = sums;
  const close = element("button", "", "\u00d7");
  close.dataset.function = "-1";
  close.ariaLabel = "Close";
  host.replaceChildren(close, element("h2", "", profile.name(fn)),
    element("p", "faint", [KIND_NAMES[profile.kind(fn)], profile.dso(fn)].filter(Boolean).join(" \u00b7 ")),
    element("p", "", `${formatWeight(sums, now.functionTotal[fn])} in total, ${formatWeight(sums, now.functionSelf[fn])} in itself`));
  if (sums.isWall) host.append(element("p", "", timesLine(sums.times((weights) => weights.functionTotal[fn]))));
  for (const title of ["Callers", "Callees"]) {
    const rows = sums.neighbours(fn, title === "Callers").slice(0, MAX_NEIGHBOURS)
      .map(([other, weight]) => functionRow(sums, other, [formatWeight(sums, weight)]));
    if (rows.length) host.append(element("h3", "", title), element("table", title.toLowerCase(), ...rows));
  }
  addListings(host, sums, fn);
}

/**
 * @param {HTMLElement} tooltip
 * @param {Box} box
 * @param {MouseEvent} event
 */
function showTooltip(tooltip, box, event) {
  const { profile, now, baseline, isWall } = box.sums;
  const facts = [isWall ? formatTime(box.total) : `${Math.round((now.samples * box.total) / now.sum).toLocaleString()} samples`,
    baseline ? `was ${formatPercent(baseline.percent(box.before))}` : "",
    KIND_NAMES[profile.kind(box.fn)], profile.dso(box.fn)];
  tooltip.replaceChildren(element("b", "", `${formatPercent(now.percent(box.total))}  `),
    element("span", "faint", facts.filter(Boolean).join(" \u00b7 ")), element("div", "", profile.name(box.fn)));
  if (isWall) tooltip.append(timesLine(box.times()));
  placeTooltip(tooltip, event);
}

/**
 * @param {HTMLElement} tooltip
 * @param {MouseEvent} event
 */
function placeTooltip(tooltip, event) {
  tooltip.hidden = false;
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8))}px`;
  tooltip.style.top = `${Math.min(event.clientY + 18, innerHeight - tooltip.offsetHeight - 8)}px`;
}
