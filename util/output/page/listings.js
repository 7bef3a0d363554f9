// SPDX-License-Identifier: GPL-2.0-only
// A function's source and instructions, in the panel about it. page-listings.c writes the data.

/**
 * @typedef {[line: number, self: number, inLanguage: number, total: number]} LineShare in percent of the event
 * @typedef {object} Excerpt the part of a function that is in one file
 * @property {number} file -1 for what has no line
 * @property {number[]} ranges the first and the last line of each stretch that has text
 * @property {LineShare[]} shares
 * @property {number} [note]
 * @typedef {0 | string | [percent: number, text: string] | [file: number, line: number]} CodeLine
 * A gap, an instruction without samples or with some, or a line of source.
 * @typedef {{name: string, note?: number, lines: CodeLine[]}} Code
 * @typedef {{note?: number, source: Excerpt[], codeNote?: number, code?: Code[]}} Listing
 * @typedef {object} Listings
 * @property {number} limit the percentage that a function needs to have one
 * @property {{name: string, total: number, functions: Record<string, Listing>}[]} events
 * @property {{path: string, lines: Record<string, string>}[]} files
 * @property {string[]} notes
 */

/** A row is marked if it has this part of its listing. */
const HOT_PART = 0.05;
const GAP_MARK = "\u22ef";

/** @param {string} text */
const listingNote = (text) => element("p", "faint listing-note", `${text[0].toUpperCase()}${text.slice(1)}.`);

/**
 * @param {Listings} listings
 * @param {number | undefined} note
 */
const listingNotes = (listings, note) => (note === undefined ? [] : [listingNote(listings.notes[note])]);

/**
 * @param {string} className
 * @param {string[]} figures
 * @param {string} text
 */
const listingRow = (className, figures, text) =>
  element("div", className, ...figures.map((figure) => element("span", "figure", figure)), text);

/** Rows that scroll by themselves, and open at the heaviest. */
class ListingBlock {
  /**
   * @param {string} className
   * @param {string} label
   */
  constructor(className, label) {
    this.root = element("div", `listing ${className}`);
    this.root.tabIndex = 0;
    this.root.role = "group";
    this.root.ariaLabel = label;
    this.heaviest = { row: this.root, weight: 0 };
  }

  /** @param {HTMLElement} row */
  add(row, weight = 0) {
    this.root.append(row);
    if (weight > this.heaviest.weight) this.heaviest = { row, weight };
  }

  reveal() {
    if (this.heaviest.weight) this.root.scrollTop = this.heaviest.row.offsetTop - this.root.clientHeight / 2;
  }
}

/**
 * The lines that an excerpt shows, in order.
 * @param {Excerpt} excerpt
 * @param {Record<string, string>} texts
 */
function excerptLines({ ranges, shares }, texts) {
  const lines = new Set(shares.map(([line]) => line));
  for (let i = 0; i < ranges.length; i += 2) {
    for (let line = ranges[i]; line <= ranges[i + 1] && line in texts; line++) lines.add(line);
  }
  return [...lines].sort((a, b) => a - b);
}

/** @param {string[]} texts */
function commonIndent(texts) {
  return texts.reduce((least, text) => (text.trim() ? Math.min(least, text.length - text.trimStart().length) : least), Infinity);
}

/**
 * @param {Excerpt} excerpt
 * @param {Record<string, string>} texts
 * @param {{inLanguage: boolean, whole: number, format: (percent: number) => string}} style
 */
function sourceBlock(excerpt, texts, { inLanguage, whole, format }) {
  const block = new ListingBlock("source-lines", "Source");
  const shares = new Map(excerpt.shares.map((share) => [share[0], share]));
  const lines = excerptLines(excerpt, texts), indent = commonIndent(lines.map((line) => texts[line] ?? ""));
  block.add(listingRow("heading", ["Self", "Calls", "Line"], ""));
  lines.forEach((line, i) => {
    const [, plainSelf, languageSelf, total] = shares.get(line) ?? [line, 0, 0, 0];
    const self = inLanguage ? languageSelf : plainSelf;
    const figures = [self, total - self].map((percent) => (percent > 0 ? format(percent) : ""));
    if (i && line !== lines[i - 1] + 1) block.add(listingRow("gap", ["", "", GAP_MARK], ""));
    block.add(listingRow(total >= HOT_PART * whole ? "hot" : "", [...figures, line ? String(line) : ""],
      line ? (texts[line] ?? "").slice(indent) : "(no line)"), total);
  });
  return block;
}

/**
 * @param {Listings} listings
 * @param {Code} code
 */
function codeBlock(listings, code) {
  const block = new ListingBlock("instructions", "Instructions");
  for (const line of code.lines) {
    if (typeof line !== "object") {
      block.add(line === 0 ? listingRow("gap", [""], `    ${GAP_MARK}`) : listingRow("", [""], line));
    } else if (typeof line[1] === "string") {
      block.add(listingRow(line[0] >= 100 * HOT_PART ? "hot" : "", [formatPercent(line[0])], line[1]), line[0]);
    } else {
      const { path, lines } = listings.files[line[0]];
      block.add(listingRow("source", [""], `${path.slice(path.lastIndexOf("/") + 1)}:${line[1]}  ${(lines[line[1]] ?? "").trim()}`));
    }
  }
  return block;
}

/**
 * @param {HTMLElement} host
 * @param {Sums} sums
 * @param {Listing} listing
 * @param {{eventTotal: number, inLanguage: boolean}} context
 * @returns {ListingBlock[]}
 */
function addSource(host, sums, listing, { eventTotal, inLanguage }) {
  const { listings } = sums.profile.data;
  /** @param {Excerpt} excerpt */
  const weigh = (excerpt) => excerpt.shares.reduce((sum, share) => sum + share[3], 0);
  const style = {
    inLanguage,
    whole: listing.source.reduce((sum, excerpt) => sum + weigh(excerpt), 0),
    format: (/** @type {number} */ percent) => (sums.isWall ? formatTime((percent * eventTotal) / 100) : formatPercent(percent)),
  };
  host.append(element("h3", "", "Source"), ...listingNotes(listings, listing.note));
  if (listing.source.length) {
    host.append(listingNote(`${sums.isWall ? "time in all states" : "shares"} of the whole recording${
      inLanguage ? "; Self includes the runtime's code that a line calls" : address.state.onlyLanguage ? ", with all frames" : ""}`));
  }
  return [...listing.source].sort((a, b) => weigh(b) - weigh(a)).map((excerpt) => {
    const file = listings.files[excerpt.file], block = sourceBlock(excerpt, file?.lines ?? {}, style);
    host.append(element("p", "listing-path", file?.path ?? ""), ...listingNotes(listings, excerpt.note), block.root);
    return block;
  });
}

/**
 * @param {HTMLElement} host
 * @param {Sums} sums
 * @param {Listing} listing
 * @returns {ListingBlock[]}
 */
function addCode(host, sums, listing) {
  const { listings } = sums.profile.data;
  const blocks = (listing.code ?? []).map((code) => {
    const block = codeBlock(listings, code);
    host.append(element("h3", "", `Code of ${shortened(code.name, host.clientWidth)}`),
      code.lines.length ? listingNote(`shares of this code alone, ${sums.isWall ? "by its running time " : ""}over the whole recording`) : "",
      ...listingNotes(listings, code.note), ...(code.lines.length ? [block.root] : []));
    return block;
  });
  host.append(...listingNotes(listings, listing.codeNote));
  return blocks;
}

/**
 * @param {Sums} sums
 * @param {number} fn
 * @returns {string} nothing for what is no function
 */
function whyNoListing({ profile }, fn) {
  const { limit } = profile.data.listings;
  if (!profile.dso(fn)) return "";
  if ([profile.dso(fn), `[${profile.dso(fn)}]`].includes(profile.name(fn))) {
    return "no source: this code has no name; the notes of 'perf report -v' say why";
  }
  return limit ? `no source: it has less than ${limit}% of the whole recording; write the page with --source-limit 0`
    : "no source: it has no samples in this recording";
}

/**
 * @param {HTMLElement} host
 * @param {Sums} sums
 * @param {number} fn
 */
function addListings(host, sums, fn) {
  const event = sums.profile.data.listings.events.find(({ name }) => name === sums.event);
  const listing = event?.functions[fn];
  if (listing) {
    const context = { eventTotal: event.total, inLanguage: address.state.onlyLanguage && sums.profile.data.ofLanguage[fn] === "1" };
    for (const block of [...addSource(host, sums, listing, context), ...addCode(host, sums, listing)]) block.reveal();
  } else if (whyNoListing(sums, fn)) {
    host.append(element("h3", "", "Source"), listingNote(whyNoListing(sums, fn)));
  }
}
