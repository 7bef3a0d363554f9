// SPDX-License-Identifier: GPL-2.0-only
// The two canvases: the flame graph and the timeline. Only what is on the screen is drawn.

const ROW_HEIGHT = 20;
const LEAST_WIDTH = 0.6;
const ZOOM_MS = 160;
/** Hue and saturation, by kind. */
const KIND_COLOURS = [[220, 5], [30, 88], [278, 62], [213, 78], [135, 48], [183, 50], [40, 14]];

const isDark = () => document.documentElement.classList.contains("dark");
/** @param {string} name */
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

/**
 * @param {number} kind
 * @param {number} [fn] varies the shade, so that neighbours stand apart
 */
function kindColour(kind, fn = 0) {
  const [hue, saturation] = KIND_COLOURS[kind];
  const shade = (Math.imul(fn, 2654435761) >>> 28) - 7;
  return isDark() ? `hsl(${hue + shade} ${saturation * 0.7}% ${35 + shade / 2}%)`
    : `hsl(${hue + shade} ${saturation}% ${76 + shade / 2}%)`;
}

/** @param {number} change of a share, from -1 (gone) to 1 (new) */
function changeColour(change) {
  const strength = Math.abs(change);
  return `hsl(${change > 0 ? 2 : 215} ${Math.min(85, 260 * strength)}% ${isDark() ? 24 + 18 * strength : 91 - 26 * strength}%)`;
}

/**
 * Sizes a canvas's pixels to its place on the page, and clears it.
 * @param {HTMLCanvasElement} canvas
 */
function prepare(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

class Graph {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement} scroller
   * @param {HTMLElement} extent makes the scroller as tall as the graph
   */
  constructor(canvas, scroller, extent) {
    this.canvas = canvas;
    this.scroller = scroller;
    this.extent = extent;
    /** @type {Box | null} */
    this.zoomed = null;
    /** @type {Box | null} */
    this.selected = null;
    /** @type {Uint8Array | null} */
    this.matches = null;
    this.left = 0;
    this.right = 1;
    this.animation = 0;
  }

  /** @param {Box} box to fill the width with */
  zoom(box) {
    const [left, right, began] = [this.left, this.right, performance.now()];
    const glide = this.zoomed && this.zoomed !== box && this.zoomed.sums === box.sums &&
      !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const step = () => {
      const rest = glide ? Math.max(0, 1 - (performance.now() - began) / ZOOM_MS) ** 3 : 0;
      this.left = box.start + (left - box.start) * rest;
      this.right = box.start + box.total + (right - box.start - box.total) * rest;
      this.draw();
      if (rest) this.animation = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.animation);
    this.zoomed = box;
    step();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box[]} boxes one, or several that are drawn as one
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  fill(context, boxes, x, y, width) {
    const { isWall, baseline } = boxes[0].sums;
    if (isWall && !baseline && !this.matches?.[boxes[0].fn]) {
      fillSideBySide(context, boxes.flatMap((box) => box.times()), x, y, width, ROW_HEIGHT - 1);
    } else {
      context.fillStyle = this.colour(boxes[0]);
      context.fillRect(x, y, width, ROW_HEIGHT - 1);
    }
  }

  /** @param {Box} box */
  colour(box) {
    const { profile, now, baseline } = box.sums;
    if (this.matches?.[box.fn]) return isDark() ? "#a83a98" : "#f79be8";
    if (!baseline) return kindColour(profile.kind(box.fn), box.fn);
    const [share, before] = [now.percent(box.total), baseline.percent(box.before)];
    return changeColour((share - before) / Math.max(share, before));
  }

  /**
   * Children too thin to draw would look like their parent's own time, so each run of them is one pale box.
   * @param {CanvasRenderingContext2D} context
   * @param {Box} parent
   * @param {number} y
   * @param {number} scale
   */
  drawCrowds(context, parent, y, scale) {
    const children = parent.children();
    context.globalAlpha = 0.5;
    for (let first = 0, end = 0; first < children.length; first = ++end) {
      let weight = 0;
      for (; end < children.length && children[end].total * scale < LEAST_WIDTH; end++) weight += children[end].total;
      if (weight * scale < LEAST_WIDTH) continue;
      this.fill(context, children.slice(first, end), (children[first].start - this.left) * scale, y, weight * scale);
    }
  }

  draw() {
    const zoomed = this.zoomed;
    if (!zoomed || !this.canvas.clientWidth) return;
    const context = prepare(this.canvas), ink = themeColour("--ink");
    const [width, height, top] = [this.canvas.clientWidth, this.canvas.clientHeight, this.scroller.scrollTop];
    const scale = width / (this.right - this.left || 1);
    let deepest = 0;
    for (const pending = zoomed.total ? [zoomed.sums.root] : []; pending.length;) {
      const box = /** @type {Box} */ (pending.pop());
      const x = Math.max(0, (box.start - this.left) * scale), y = box.depth * ROW_HEIGHT - top + 2;
      const size = Math.min(width, (box.start + box.total - this.left) * scale) - x;
      if (size < LEAST_WIDTH) continue;
      deepest = Math.max(deepest, box.depth);
      if (y < 3 * height) for (const child of box.children()) pending.push(child);
      if (y < -2 * ROW_HEIGHT || y > height) continue;
      this.drawCrowds(context, box, y + ROW_HEIGHT, scale);
      context.globalAlpha = box.depth < zoomed.depth || (this.matches && !this.matches[box.fn]) ? 0.45 : 1;
      this.fill(context, [box], x, y, size > 2 ? size - 1 : size);
      context.globalAlpha = 1;
      context.strokeStyle = context.fillStyle = ink;
      if (box === this.selected) context.strokeRect(x + 0.5, y + 0.5, Math.max(size - 2, 1), ROW_HEIGHT - 2);
      if (size > 24) context.fillText(fitted(context, box.sums.profile.name(box.fn), size - 9), x + 4, y + ROW_HEIGHT / 2);
    }
    this.extent.style.height = `${Math.max(0, (deepest + 2) * ROW_HEIGHT - height)}px`;
  }

  /**
   * @param {MouseEvent} event
   * @returns {Box | undefined}
   */
  boxAt(event) {
    const depth = Math.floor((event.offsetY + this.scroller.scrollTop - 2) / ROW_HEIGHT);
    const at = this.left + ((this.right - this.left) * event.offsetX) / this.canvas.clientWidth;
    let box = this.zoomed?.sums.root;
    while (box && box.depth < depth) box = box.children().find((one) => at >= one.start && at < one.start + one.total);
    return box;
  }

  /** @param {Box} box to scroll to */
  reveal(box) {
    const y = box.depth * ROW_HEIGHT;
    this.scroller.scrollTop = Math.min(y, Math.max(this.scroller.scrollTop, y + 2 * ROW_HEIGHT - this.canvas.clientHeight));
  }
}

/**
 * A long C++ name loses its template arguments before it loses its end, which says the most.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room
 */
function fitted(context, name, room) {
  /** @param {string} text */
  const fits = (text) => text.length < room / 2 && context.measureText(text).width <= room;
  if (fits(name)) return name;
  let text = name.slice(0, 4000);
  for (let before = ""; before !== text && text.includes("::");) {
    before = text;
    text = text.replace(/(?<=\w)<[^<>]*>/g, "");
  }
  while (!fits(text) && /^[\w ()]+::/.test(text)) text = text.slice(text.indexOf("::") + 2);
  if (fits(text)) return text;
  let length = Math.min(text.length, Math.floor(room / 5));
  while (length > 1 && !fits(`${text.slice(0, length)}\u2026`)) length -= Math.ceil(length / 16);
  return `${text.slice(0, length)}\u2026`;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Sums} sums
 * @param {number} from the first slice that is chosen
 * @param {number} to the first after those
 */
function drawTimeline(canvas, sums, from, to) {
  const { activity } = sums.now, { seconds } = sums.profile.data;
  const context = prepare(canvas), [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const most = Math.max(...activity) || 1, step = width / activity.length;
  context.fillStyle = themeColour("--accent");
  activity.forEach((weight, slice) => {
    const size = ((height - 18) * weight) / most, isChosen = slice >= from && slice < to;
    if (sums.isWall) {
      const [x, next] = [slice, slice + 1].map((edge) => Math.round(edge * step));
      context.globalAlpha = isChosen ? 1 : 0.3;
      fillStacked(context, sums.times((weights) => weights.activity[slice]), x, height, next - x, size);
    } else {
      context.globalAlpha = isChosen ? 0.7 : 0.18;
      context.fillRect(slice * step, height - size, step - (step > 3 ? 1 : 0), size);
    }
  });
  context.fillStyle = themeColour("--accent");
  context.globalAlpha = 0.12;
  if (to - from < activity.length) context.fillRect(from * step, 0, (to - from) * step, height);
  context.globalAlpha = 1;
  context.fillStyle = themeColour("--faint");
  context.font = "10px system-ui, sans-serif";
  const power = 10 ** Math.floor(Math.log10((seconds * 90) / width));
  const tick = power * ([1, 2, 5].find((n) => (n * power * width) / seconds >= 90) ?? 10);
  for (let i = 0; tick > 0 && i * tick < seconds; i++) {
    context.fillRect((i * tick * width) / seconds, 0, 1, 12);
    context.fillText(`${Number((i * tick).toPrecision(4))} s`, (i * tick * width) / seconds + 4, 8);
  }
}
