// Draws 3D shapes in perspective on a 2D canvas. It needs no GPU and has no depth buffer, so what is drawn last is on
// top.

import { clamp, clip, dot, subtract } from "./vector.js";

/** @import { Camera } from "./camera.js" */
/** @import { Vec } from "./data.js" */

const NEAR_PLANE = 20;
const LABEL_PX = 20;
/** The rows that a label tries, counted down from its usual place. It is left out if none is free. */
const LABEL_ROWS = [0, -1, 1, 2, -2, 3, -3, 4, -4, 5];

export class Renderer {
  /** @type {{ x: number, y: number, width: number }[]} */
  #labels = [];

  /**
   * Clears `canvas`, and resizes it to match its size on the screen.
   * @param {HTMLCanvasElement} canvas
   * @param {Camera} camera
   */
  constructor(canvas, camera) {
    const context = canvas.getContext("2d");
    if (!context) throw new Error("this browser cannot draw");
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { lineJoin: "round", font: "12px system-ui, sans-serif", textBaseline: "middle" });
    this.context = context;
    this.basis = camera.basis();
    this.focal = (Math.min(canvas.clientWidth, canvas.clientHeight) * this.basis.range) / camera.span;
    this.center = [canvas.clientWidth / 2, canvas.clientHeight / 2];
  }

  /** @param {Vec} point */
  depth(point) {
    return dot(subtract(point, this.basis.eye), this.basis.forward);
  }

  /**
   * Returns the position of `point` on the canvas, and the scale there in pixels per millimetre.
   * @param {Vec} point
   */
  project(point) {
    const offset = subtract(point, this.basis.eye);
    const scale = this.focal / dot(offset, this.basis.forward);
    const [x, y] = this.center;
    return { x: x + dot(offset, this.basis.right) * scale, y: y - dot(offset, this.basis.up) * scale, scale };
  }

  /**
   * Clips a convex polygon or a segment to the view frustum, and projects it onto the canvas.
   * @param {Vec[]} corners
   */
  visible(corners) {
    const { eye, forward, right, up } = this.basis;
    const [horizontalSlope, verticalSlope] = this.center.map((half) => (half + 8) / this.focal);
    let kept = clip(corners, (point) => this.depth(point) - NEAR_PLANE);
    for (const [axis, slope] of /** @type {const} */ ([[right, horizontalSlope], [up, verticalSlope]])) {
      for (const side of [-1, 1]) {
        kept = clip(kept, (point) => {
          const offset = subtract(point, eye);
          return slope * dot(offset, forward) + side * dot(offset, axis);
        });
      }
    }
    return kept.map((point) => this.project(point));
  }

  /**
   * @param {Vec[][]} segments
   * @param {string} colour
   * @param {number[]} dashes
   */
  lines(segments, colour, width = 1, dashes = []) {
    const { context } = this;
    Object.assign(context, { strokeStyle: colour, lineWidth: width });
    context.setLineDash(dashes);
    context.beginPath();
    for (const [from, to] of segments.map((segment) => this.visible(segment))) {
      if (!to) continue;
      context.moveTo(from.x, from.y);
      context.lineTo(to.x, to.y);
    }
    context.stroke();
    context.setLineDash([]);
  }

  /**
   * Fills polygons as one shape, so that no seam shows between neighbours.
   * @param {Vec[][]} polygons
   * @param {string} colour
   */
  faces(polygons, colour) {
    const { context } = this;
    context.beginPath();
    for (const corners of polygons.map((polygon) => this.visible(polygon))) {
      const area = corners.reduce((sum, a, index) => {
        const b = corners[(index + 1) % corners.length];
        return sum + a.x * b.y - b.x * a.y;
      }, 0);
      // Two polygons with opposite winding would cancel where they overlap.
      if (area < 0) corners.reverse();
      for (const [index, { x, y }] of corners.entries()) {
        if (index === 0) context.moveTo(x, y);
        else context.lineTo(x, y);
      }
    }
    context.fillStyle = colour;
    context.fill();
  }

  /**
   * Draws a disc that has a fixed size on the screen.
   * @param {Vec} point
   * @param {string} colour
   * @param {number} radiusPx
   */
  disc(point, colour, radiusPx) {
    if (this.depth(point) < NEAR_PLANE) return;
    const { context } = this;
    const { x, y } = this.project(point);
    Object.assign(context, { fillStyle: colour, strokeStyle: "#0d1218", lineWidth: 1.5 });
    context.beginPath();
    context.arc(x, y, radiusPx, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }

  /**
   * Keeps later labels off `point`.
   * @param {Vec} point
   */
  keepClear(point) {
    const [at] = this.visible([point, point]);
    if (at) this.#labels.push({ x: at.x - LABEL_PX, y: at.y, width: 2 * LABEL_PX });
  }

  /**
   * Draws a label with a leader line to `point`, on its left (-1) or right (1). It avoids the earlier labels and
   * the canvas's edges.
   * @param {Vec} point
   * @param {string} text
   * @param {string} colour
   */
  label(point, text, colour, side = 1) {
    const { context } = this;
    const [at] = this.visible([point, point]);
    if (!at) return;
    const width = context.measureText(text).width + 12;
    const [canvasWidth, canvasHeight] = this.center.map((half) => 2 * half);
    const lefts = [side, -side].map((toward) => (toward > 0 ? at.x + 34 : at.x - 34 - width));
    const fitted = lefts.map((left) => clamp(left, 2, canvasWidth - width - 2));
    // It changes sides if it would have to move over its point to fit.
    const x = Math.abs(fitted[0] - lefts[0]) > 24 && fitted[1] === lefts[1] ? fitted[1] : fitted[0];
    /** @param {number} y */
    const isFree = (y) =>
      Math.abs(y - canvasHeight / 2) <= (canvasHeight - LABEL_PX) / 2 - 2 &&
      this.#labels.every(
        (other) => other.x >= x + width || x >= other.x + other.width || Math.abs(other.y - y) >= LABEL_PX + 2,
      );
    const y = LABEL_ROWS.map((row) => at.y - 26 + row * (LABEL_PX + 2)).find(isFree);
    if (y === undefined) return;
    this.#labels.push({ x, y, width });

    Object.assign(context, { strokeStyle: colour, fillStyle: "#0d1218e6", lineWidth: 1 });
    context.beginPath();
    context.moveTo(at.x, at.y);
    context.lineTo(clamp(at.x, x, x + width), y);
    context.stroke();
    context.beginPath();
    context.roundRect(x, y - LABEL_PX / 2, width, LABEL_PX, 4);
    context.fill();
    context.stroke();
    context.fillStyle = colour;
    context.fillText(text, x + 6, y + 0.5);
  }
}
