// SPDX-License-Identifier: GPL-2.0-only
// A flame graph: boxes as wide as their weights, each under its parent.

const LEAST_WIDTH = 0.6;
/** Finding a box's children can be slow, so the graph grows as it is scrolled. */
const ROWS_AHEAD = 6;
const ZOOM_MS = 160;
/** A trunk is a chain of frames with this much of the graph's width. Each keeps this much of the one before, and of the first. */
const TRUNK_WIDTH = 0.25, KEPT_BY_EACH = 0.98, KEPT_BY_ALL = 0.95;
/** Its first frame and its last two stay. Those between are folded into one row, if they are this many. */
const LEAST_FOLDED = 3;

/**
 * @typedef {object} Scene
 * @property {Box} root
 * @property {Box} zoomed fills the width
 * @property {Box | null} selected
 * @property {Uint8Array | null} matches by function
 * @property {boolean} foldsTrunks
 *
 * @typedef {object} Placed a box on the screen
 * @property {Box} box
 * @property {Box[]} folded the frames that it stands for, if it is a fold
 * @property {number} row
 * @property {number} x
 * @property {number} width
 */

class Graph extends Rows {
  /**
   * @param {HTMLElement} scroller
   * @param {boolean} [growsUp] then its root is not drawn, since the graph below has it
   */
  constructor(scroller, growsUp = false) {
    super(scroller, { growsUp, margin: growsUp ? -ROW_HEIGHT - 2 : 2 });
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {Set<Box>} those that lead to the selected box */
    this.toSelected = new Set();
    /** @type {Placed[]} */
    this.placed = [];
    this.left = 0;
    this.right = 1;
    this.animation = 0;
  }

  /** @param {Scene} scene */
  show(scene) {
    const { root, zoomed, selected } = scene, last = this.scene, [left, right, began] = [this.left, this.right, performance.now()];
    const glides = last?.root === root && last.zoomed !== zoomed && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const step = () => {
      const rest = glides ? Math.max(0, 1 - (performance.now() - began) / ZOOM_MS) ** 3 : 0;
      this.left = zoomed.start + (left - zoomed.start) * rest;
      this.right = zoomed.start + zoomed.total + (right - zoomed.start - zoomed.total) * rest;
      this.draw();
      this.animation = rest ? requestAnimationFrame(step) : 0;
    };
    cancelAnimationFrame(this.animation);
    this.scene = scene;
    this.toSelected = new Set(selected?.lineage());
    if (last?.zoomed !== zoomed) this.reveal(this.rowOf(scene, zoomed), Infinity);
    if (selected && (last?.selected !== selected || this.height !== this.canvas.clientHeight)) this.reveal(this.rowOf(scene, selected), 4);
    step();
  }

  /**
   * @param {Scene} scene
   * @param {Box} first
   * @returns {Box[]} the trunk that starts there, without its first frame and its last; none if it is not worth folding
   */
  trunkUnder({ zoomed, selected, foldsTrunks }, first) {
    /** @param {Box} box */
    const widthOf = (box) => Math.min(box.total, zoomed.total);
    const toZoomed = first.depth < zoomed.depth ? zoomed.lineage() : [], trunk = [];
    if (!foldsTrunks || !first.sums.profile.isCode(first.fn) || widthOf(first) < TRUNK_WIDTH * zoomed.total) return [];
    for (let box = first; box === first || (box !== zoomed && box !== selected);) {
      const next = toZoomed[box.depth + 1] ?? box.widestChild();
      const leavesSelected = box !== first && this.toSelected.has(box) && !(next && this.toSelected.has(next));
      if (!next || widthOf(next) < Math.max(KEPT_BY_EACH * widthOf(box), KEPT_BY_ALL * widthOf(first)) || leavesSelected) break;
      trunk.push(box = next);
    }
    trunk.pop();
    return trunk.length > LEAST_FOLDED ? trunk : [];
  }

  /**
   * @param {Scene} scene
   * @param {Box} box the zoomed or the selected one, which no fold hides
   */
  rowOf(scene, box) {
    const lineage = box.lineage();
    let row = 0;
    for (let depth = 0; depth < box.depth;) {
      const trunk = this.trunkUnder(scene, lineage[depth]), isFolded = trunk[0] === lineage[depth + 1];
      depth += isFolded ? trunk.length : 1;
      row += isFolded ? 2 : 1;
    }
    return row;
  }

  /**
   * Places the boxes down to a little below the screen.
   * @param {Scene} scene
   * @param {number} width
   * @returns {{boxes: Placed[], crowds: (Placed & {members: Box[]})[]}} A crowd is children in a row that are too thin to draw.
   */
  layOut(scene, width) {
    const scale = width / (this.right - this.left || 1), lastRow = (this.offset + this.height) / ROW_HEIGHT + ROWS_AHEAD;
    const { start, total } = scene.zoomed;
    /** @type {Placed[]} */
    const boxes = [], crowds = [];
    /** @type {(box: Box, row: number, weight?: number) => Placed} */
    const place = (box, row, weight = box.total) => {
      const x = Math.max(0, (box.start - this.left) * scale);
      return { box, folded: [], row, x, width: Math.min(width, (box.start + weight - this.left) * scale) - x };
    };
    for (const pending = total ? [place(scene.root, 0)] : []; pending.length;) {
      const placed = /** @type {Placed} */ (pending.pop()), { box, row } = placed;
      if (placed.width < LEAST_WIDTH / 2) continue;
      boxes.push(placed);
      if (row > lastRow) continue;
      const isZoomedOn = box.start < start + total && box.start + box.total > start;
      const trunk = isZoomedOn ? this.trunkUnder(scene, box) : [], children = box.children();
      for (let i = 0; i < children.length; i++) {
        const first = i;
        if (children[i] === trunk[0]) {
          boxes.push({ ...place(trunk[0], row + 1), folded: trunk.slice(0, -1) });
          pending.push(place(trunk[trunk.length - 1], row + 2));
        } else if (children[i].total * scale >= LEAST_WIDTH) {
          pending.push(place(children[i], row + 1));
        } else {
          while (i + 1 < children.length && children[i + 1].total * scale < LEAST_WIDTH) i++;
          const crowd = place(children[first], row + 1, children[i].start + children[i].total - children[first].start);
          if (crowd.width >= LEAST_WIDTH) crowds.push({ ...crowd, members: children.slice(first, i + 1) });
        }
      }
    }
    return { boxes, crowds };
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box[]} boxes one, or several that are drawn as one
   * @param {boolean} isMatch
   * @param {Placed} placed
   */
  fill(context, boxes, isMatch, { x, row, width }) {
    const [{ sums, fn, measure }] = boxes, size = width > 2 ? width - 1 : width, isCut = sums.profile.kind(fn) === KIND.cut;
    if (sums.isWall && !sums.baseline && !isMatch && !isCut) {
      fillSideBySide(context, boxes.flatMap((box) => sums.times(box.measure)), x, this.top(row), size, ROW_HEIGHT - 1);
    } else {
      context.fillStyle = isMatch ? matchColour() : isCut ? stripes(...cutColours()) : frameColour(sums, fn, measure);
      context.fillRect(x, this.top(row), size, ROW_HEIGHT - 1);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Placed} placed
   * @param {boolean} hasMatch
   */
  drawFold(context, { box, folded, row, x, width }, hasMatch) {
    const y = this.top(row), count = `\u25b8 ${folded.length} frames`, indent = context.measureText(count).width + 14;
    const names = folded.slice(0, 40).map(({ fn }) => [...shorterForms(box.sums.profile.parts(fn).label)].pop());
    context.save();
    context.beginPath();
    context.rect(x, y, width - 1, ROW_HEIGHT - 1);
    context.fillStyle = hasMatch ? matchColour() : themeColour("--fold");
    context.fill();
    context.clip();
    context.fillStyle = themeColour("--ink");
    context.fillText(count, x + 4, y + ROW_HEIGHT / 2);
    context.globalAlpha = 0.62;
    context.fillText(names.join(" \u203a ").slice(0, 600), x + indent, y + ROW_HEIGHT / 2);
    context.restore();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   */
  paint(context, width) {
    const scene = this.scene;
    if (!scene) return 0;
    const { boxes, crowds } = this.layOut(scene, width), { matches, zoomed } = scene, ink = themeColour("--ink"), { font } = context;
    /** @param {Box[]} some */
    const hasMatch = (some) => Boolean(matches && some.some(({ fn }) => matches[fn]));
    // Without these, thin children would look like their parent's own time.
    context.globalAlpha = 0.5;
    for (const crowd of crowds) if (this.isOnScreen(crowd.row)) this.fill(context, crowd.members, hasMatch(crowd.members), crowd);
    context.globalAlpha = 1;
    this.placed = boxes.filter(({ row }) => this.isOnScreen(row));
    for (const placed of this.placed) {
      const { box, folded, row, x } = placed, isMatch = hasMatch([box]);
      if (folded.length) {
        this.drawFold(context, placed, hasMatch(folded));
        continue;
      }
      context.globalAlpha = box.depth < zoomed.depth || (matches && !isMatch) ? 0.45 : 1;
      this.fill(context, [box], isMatch, placed);
      context.globalAlpha = 1;
      context.fillStyle = ink;
      if (box === scene.selected) drawSelection(context, x, this.top(row), placed.width);
      if (placed.width <= LEAST_LABELLED) continue;
      context.font = box.parent ? font : `bold ${font}`;
      drawLabel(context, box.sums.profile.parts(box.fn), x, this.top(row), placed.width);
      context.font = font;
    }
    return boxes.reduce((deepest, { row }) => Math.max(deepest, row), 0) + 2;
  }

  /** @param {MouseEvent} event */
  placedAt({ offsetX, offsetY }) {
    const row = this.rowAt(offsetY);
    return this.placed.find((placed) => placed.row === row && offsetX >= placed.x && offsetX < placed.x + placed.width);
  }
}
