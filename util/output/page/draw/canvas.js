// SPDX-License-Identifier: GPL-2.0-only
// What the canvases share: rows that scroll, labels that fit, and an axis of time.

const ROW_HEIGHT = 20;
const AXIS_HEIGHT = 18;
const LEAST_LABELLED = 30;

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

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} label
 * @param {number} room
 */
function fitted(context, label, room) {
  /** @param {string} text */
  const fits = (text) => text.length < room / 3 && context.measureText(text).width <= room;
  let text = label;
  for (text of shorterForms(label)) if (fits(text)) return text;
  let length = Math.min(text.length, Math.floor(room / 5.5));
  while (length > 1 && !fits(`${text.slice(0, length)}\u2026`)) length -= Math.ceil(length / 16);
  return `${text.slice(0, length)}\u2026`;
}

/**
 * Writes a function's name in a row, and after it its file if there is room.
 * @param {CanvasRenderingContext2D} context whose fill is the ink
 * @param {NameParts} parts
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function drawLabel(context, { label, place }, x, y, width) {
  if (width <= LEAST_LABELLED) return;
  const text = fitted(context, label, width - 9), file = baseName(place);
  context.fillText(text, x + 4, y + ROW_HEIGHT / 2);
  if (!file || text !== label) return;
  const used = context.measureText(text).width + 11;
  if (used + context.measureText(file).width > width - 5) return;
  context.globalAlpha = 0.62;
  context.fillText(file, x + used, y + ROW_HEIGHT / 2);
  context.globalAlpha = 1;
}

/**
 * @param {CanvasRenderingContext2D} context whose fill is the ink
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function drawSelection(context, x, y, width) {
  context.strokeStyle = context.fillStyle;
  context.lineWidth = 2;
  context.strokeRect(x + 1, y + 1, Math.max(width - 3, 1), ROW_HEIGHT - 3);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} from in seconds
 * @param {number} to
 * @param {number} width
 */
function drawAxis(context, from, to, width) {
  const scale = width / (to - from), power = 10 ** Math.floor(Math.log10(90 / scale));
  const tick = power * ([1, 2, 5].find((n) => n * power * scale >= 90) ?? 10);
  context.fillStyle = themeColour("--faint");
  context.font = "10px system-ui, sans-serif";
  for (let i = Math.ceil(from / tick); tick > 0 && i * tick < to; i++) {
    const x = Math.round((i * tick - from) * scale);
    context.fillRect(x, 0, 1, 12);
    context.fillText(`${Number((i * tick).toFixed(7))} s`, x + 4, 8);
  }
}

/** A canvas that stays in place while its rows scroll, so that only those on the screen are drawn. */
class Rows {
  /**
   * @param {HTMLElement} scroller with a canvas, and after that an element to make it tall with
   * @param {{height?: number, margin?: number, growsUp?: boolean}} [options] a row's height, and the room before the first
   */
  constructor(scroller, { height = ROW_HEIGHT, margin = 2, growsUp = false } = {}) {
    this.scroller = scroller;
    this.canvas = /** @type {HTMLCanvasElement} */ (scroller.firstElementChild);
    this.extent = /** @type {HTMLElement} */ (scroller.lastElementChild);
    this.rowHeight = height;
    this.margin = margin;
    this.growsUp = growsUp;
    /** How far it is scrolled from the first row. */
    this.offset = 0;
    this.spare = 0;
    this.height = 0;
    scroller.onscroll = () => {
      const offset = growsUp ? this.spare - scroller.scrollTop : scroller.scrollTop;
      if (!this.canvas.clientHeight || Math.abs(offset - this.offset) < 1) return;
      this.offset = offset;
      this.draw();
    };
  }

  /**
   * @abstract
   * @param {CanvasRenderingContext2D} _context
   * @param {number} _width
   * @returns {number} how many rows there are
   */
  paint(_context, _width) { return 0; }

  draw() {
    this.height = this.canvas.clientHeight;
    if (!this.height) return;
    const rows = this.paint(prepare(this.canvas), this.canvas.clientWidth);
    this.spare = Math.max(0, rows * this.rowHeight + this.margin - this.height);
    this.extent.style.height = `${this.spare}px`;
    if (this.offset > this.spare) {
      this.offset = this.spare;
      this.draw();
    }
    const top = this.growsUp ? this.spare - this.offset : this.offset;
    if (Math.abs(this.scroller.scrollTop - top) >= 1) this.scroller.scrollTop = top;
  }

  /** @param {number} row */
  top(row) {
    const distance = row * this.rowHeight + this.margin - this.offset;
    return this.growsUp ? this.height - distance - this.rowHeight : distance;
  }

  /** @param {number} y */
  rowAt(y) { return Math.floor(((this.growsUp ? this.height - y : y) + this.offset - this.margin) / this.rowHeight); }

  /** @param {number} row */
  isOnScreen(row) { return this.top(row) > -this.rowHeight && this.top(row) < this.height; }

  /**
   * Scrolls a row into view, at the next drawing.
   * @param {number} row
   * @param {number} [after] how many of the next rows should show too
   */
  reveal(row, after = 0) {
    const distance = row * this.rowHeight, room = this.canvas.clientHeight - this.margin;
    const wanted = Math.max(this.rowHeight, Math.min((after + 1) * this.rowHeight, 0.7 * room));
    this.offset = Math.min(distance, Math.max(this.offset, this.rowHeight * Math.ceil((distance + wanted - room) / this.rowHeight)));
  }
}
