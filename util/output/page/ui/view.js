// SPDX-License-Identifier: GPL-2.0-only
// What every view can do, so that the keys and the search work alike in each.

/**
 * @typedef {object} Showing
 * @property {State} state
 * @property {Sums} sums
 * @property {Uint8Array | null} matches by function
 *
 * @typedef {object} MatchList the matches that a view steps through
 * @property {string} noun
 * @property {number} count
 * @property {number} current the place of the selected one, or -1
 * @property {(direction: number) => void} step to the next, by 1, or to the previous, by -1
 *
 * @typedef {object} View
 * @property {HTMLElement} host
 * @property {(showing: Showing) => void} show
 * @property {() => void} focus
 * @property {(key: string) => void} move the selection, by an arrow key
 * @property {() => void} enter
 * @property {() => boolean} isZoomed
 * @property {(matches: Uint8Array) => MatchList} listMatches
 * @property {() => Node[]} figures of the selected frame or call, for the panel
 * @property {() => string} note what a reader has to know about it
 */

/** Changes to the address that leave nothing selected, or nothing zoomed on. */
const NO_SELECTION = { function: "", frame: "", call: "" };
const NO_ZOOM = { zoom: "", side: "", span: "" };

/**
 * @param {number} fn
 * @param {"step" | "tweak" | "gesture"} [kind]
 * @param {Record<string, string>} [more]
 */
function selectFunction(fn, kind = "step", more = {}) {
  address.update({ ...NO_SELECTION, function: fn < 0 ? "" : String(fn), ...more }, kind);
}

/**
 * Matches that can be selected by their place. Stepping wraps around.
 * @param {string} noun
 * @param {number} count
 * @param {number} current
 * @param {(place: number) => void} select
 * @returns {MatchList}
 */
function listByPlace(noun, count, current, select) {
  return { noun, count, current, step: (direction) => select((Math.max(current, direction > 0 ? -1 : 0) + direction + count) % count) };
}

/**
 * @param {number[]} functions
 * @param {number} selected
 * @param {(fn: number) => void} select
 * @returns {MatchList}
 */
function listFunctions(functions, selected, select) {
  return listByPlace("function", functions.length, functions.indexOf(selected), (place) => select(functions[place]));
}

/**
 * @param {Sums} sums
 * @param {Uint8Array} matches
 * @returns {number[]} the heaviest first
 */
const rankMatches = (sums, matches) => rankFunctions(sums.now.functionTotal.map((total, fn) => total * matches[fn]));

/** @param {Profile} profile */
const inlinedNote = (profile) => (profile.data.hasInlined ? "Self time goes to the innermost inlined function." : "");
