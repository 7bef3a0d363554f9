// SPDX-License-Identifier: GPL-2.0-only
// A function's source and instructions, in the panel about it.

/**
 * @typedef {{name: string, note: string, lines: [number, number, string][]}} Listing
 * @typedef {Record<string, Listing[]>} Listings
 */

/**
 * @param {HTMLElement} host
 * @param {Listing} listing
 * @param {boolean} isWall
 */
function addListing(host, listing, isWall) {
  const lines = listing.lines.map(([isSource, percent, text]) => element("div",
    isSource ? "source" : percent >= 5 ? "hot" : "", `${(percent ? formatPercent(percent) : "").padStart(7)}  ${text}`));
  const block = element("div", "listing", ...lines);
  const shares = listing.lines.map(([isSource, percent]) => (isSource ? 0 : percent));
  const title = `Code of ${listing.name}, ${isWall ? "by its running time " : ""}over the whole recording`;
  host.append(element("h3", "", title), element("p", "faint", listing.note), block);
  block.scrollTop = (lines[shares.indexOf(Math.max(...shares))]?.offsetTop ?? 0) - block.clientHeight / 2;
}

/**
 * @param {HTMLElement} host
 * @param {Sums} sums
 * @param {number} fn
 */
function addListings(host, sums, fn) {
  for (const listing of sums.profile.data.listings[fn] ?? []) addListing(host, listing, sums.isWall);
}
