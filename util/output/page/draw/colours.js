// SPDX-License-Identifier: GPL-2.0-only
// The colours of frames: by their kind, or by how they have changed.

/** Hue and saturation, by kind. */
const KIND_COLOURS = [[220, 5], [30, 88], [278, 62], [213, 78], [62, 42], [183, 50], [40, 14], [0, 70], [135, 48]];
/** How far the hue of a language's frame may be from its kind's, to tell libraries apart. */
const LIBRARY_HUES = 20;

const isDark = () => document.documentElement.classList.contains("dark");
/** @param {string} name */
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const matchColour = () => (isDark() ? "#a83a98" : "#f79be8");

/**
 * @param {number} kind
 * @param {number} [shade] from -7 to 8
 * @param {number} [turn] of the hue
 */
function kindColour(kind, shade = 0, turn = shade) {
  const [hue, saturation] = KIND_COLOURS[kind];
  return isDark() ? `hsl(${hue + turn} ${saturation * 0.7}% ${32 + shade / 2}%)` : `hsl(${hue + turn} ${saturation}% ${77 + shade / 2}%)`;
}

/**
 * Shades vary, so that neighbours stand apart.
 * @param {Profile} profile
 * @param {number} fn
 */
function chooseColour(profile, fn) {
  const kind = profile.kind(fn), shade = (Math.imul(fn, 2654435761) >>> 28) - 7;
  if (kind !== KIND.language) return kindColour(kind, shade);
  const library = profile.library(fn);
  let hash = 0;
  for (let i = 0; i < library.length; i++) hash = Math.imul(hash ^ library.charCodeAt(i), 16777619);
  return kindColour(kind, shade, ((hash >>> 8) % (2 * LIBRARY_HUES)) - 1.4 * LIBRARY_HUES + 1.5 * shade);
}

/** @type {Map<number, string>[]} by function, in the light and in the dark */
const knownColours = [new Map(), new Map()];

/**
 * @param {Profile} profile
 * @param {number} fn
 */
function functionColour(profile, fn) {
  const known = knownColours[Number(isDark())], colour = known.get(fn) ?? chooseColour(profile, fn);
  known.set(fn, colour);
  return colour;
}

/** @param {{before: number, after: number}} figures */
function changeColour({ before, after }) {
  const strength = Math.abs(after - before) / (Math.max(after, before) || 1);
  return `hsl(${after > before ? 2 : 215} ${Math.min(85, 260 * strength)}% ${isDark() ? 24 + 18 * strength : 91 - 26 * strength}%)`;
}

/**
 * What the legend explains. With --wall, frames are coloured by state, which has switches instead.
 * @param {Sums} sums
 * @param {number} fn
 * @param {Measure} measure of what is being coloured
 */
function frameColour(sums, fn, measure) {
  return sums.baseline ? changeColour(sums.compare(measure)) : functionColour(sums.profile, fn);
}

/** @type {Map<string, CanvasPattern | null>} */
const knownStripes = new Map();
const STRIPE_STEP = 6;

/**
 * @param {string} colour
 * @param {string} stripe
 */
function stripes(colour, stripe) {
  const known = knownStripes.get(colour + stripe);
  if (known) return known;
  const tile = Object.assign(document.createElement("canvas"), { width: STRIPE_STEP, height: STRIPE_STEP });
  const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  context.fillStyle = colour;
  context.fillRect(0, 0, STRIPE_STEP, STRIPE_STEP);
  context.fillStyle = stripe;
  for (let i = 0; i < 2 * STRIPE_STEP; i++) context.fillRect(i - 2, (2 * STRIPE_STEP - 1 - i) % STRIPE_STEP, 2, 1);
  const pattern = context.createPattern(tile, "repeat");
  knownStripes.set(colour + stripe, pattern);
  return pattern ?? colour;
}

/**
 * The same for CSS.
 * @param {string} colour
 * @param {string} stripe
 */
const stripedBackground = (colour, stripe) => `repeating-linear-gradient(135deg, ${colour} 0 2.5px, ${stripe} 2.5px 4px)`;

/** @returns {[string, string]} the stripes of a cut stack, in every kind of graph */
const cutColours = () => (isDark() ? ["#2a2326", "#6b3438"] : ["#fff5f5", "#f3bcbe"]);
