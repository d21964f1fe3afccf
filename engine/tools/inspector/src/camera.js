// An orbit camera, and the pointer and keyboard controls that move it.

import { UP, add, clamp, cross, dot, subtract, normalize } from "./vector.js";

/** @import { Vec } from "./data.js" */

/** The camera's distance divided by the visible height. It gives a field of view of about 35 degrees. */
const DISTANCE_PER_SPAN = 1.6;
/** The share of the view's width and height that counts as well inside it. */
const INNER_VIEW = 0.9;
const MAX_PITCH = Math.PI / 2 - 0.01;

export class Camera {
  /** @type {Vec} */
  target = [0, 0, 0];
  yaw = 0;
  pitch = 0;
  /** The length that just fits the view, at the target. */
  span = 3000;
  /** @type {number | null} If set, zooming changes the field of view and keeps this distance. */
  fixedDistance = null;

  /**
   * Looks at `target` along `direction`, turned by `yaw` and `pitch`.
   * @param {Vec} target
   * @param {number} span
   * @param {Vec} direction
   */
  aim(target, span, direction, yaw = 0, pitch = 0) {
    const [x, y, z] = normalize(direction);
    Object.assign(this, { target, span, fixedDistance: null, yaw: Math.atan2(-x, -z), pitch: Math.asin(y) });
    this.orbit(yaw, pitch);
  }

  /** Returns the camera's position, its axes and its distance from the target. */
  basis() {
    const horizontal = Math.cos(this.pitch);
    /** @type {Vec} */
    const forward = [-Math.sin(this.yaw) * horizontal, Math.sin(this.pitch), -Math.cos(this.yaw) * horizontal];
    const right = normalize(cross(forward, UP));
    const range = this.fixedDistance ?? this.span * DISTANCE_PER_SPAN;
    return { eye: add(this.target, forward, -range), forward, right, up: cross(right, forward), range };
  }

  /**
   * Returns whether `point` is well inside the view on `canvas`.
   * @param {Vec} point
   * @param {HTMLCanvasElement} canvas
   */
  sees(point, { clientWidth, clientHeight }) {
    const { eye, forward, right, up, range } = this.basis();
    const offset = subtract(point, eye);
    const lengthPerPx = (this.span * dot(offset, forward)) / range / Math.max(1, Math.min(clientWidth, clientHeight));
    return (
      Math.abs(dot(offset, right)) <= INNER_VIEW * lengthPerPx * (clientWidth / 2) &&
      Math.abs(dot(offset, up)) <= INNER_VIEW * lengthPerPx * (clientHeight / 2)
    );
  }

  /** @type {(yaw: number, pitch: number) => void} */
  orbit = (yaw, pitch) => {
    this.yaw += yaw;
    this.pitch = clamp(this.pitch + pitch, -MAX_PITCH, MAX_PITCH);
    this.fixedDistance = null;
  };

  /**
   * Pans by fractions of the view.
   * @type {(dx: number, dy: number) => void}
   */
  pan = (dx, dy) => {
    const { right, up } = this.basis();
    this.target = add(subtract(this.target, add([0, 0, 0], right, dx * this.span)), up, dy * this.span);
  };

  /** @param {number} factor */
  zoom(factor) {
    this.span = clamp(this.span * factor, 50, 4e6);
  }
}

/**
 * @param {Camera} camera
 * @param {HTMLCanvasElement} canvas
 * @param {() => void} onMove
 */
export function attachControls(camera, canvas, onMove) {
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  /** @type {(a: PointerEvent, b: PointerEvent) => number} */
  const pointerDistance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  });
  canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    const size = Math.min(canvas.clientWidth, canvas.clientHeight) * pointers.size;
    const dx = (event.clientX - before.clientX) / size;
    const dy = (event.clientY - before.clientY) / size;
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) camera.zoom(pointerDistance(before, other) / pointerDistance(event, other));
    if (other || event.shiftKey || event.buttons > 1) camera.pan(dx, dy);
    else camera.orbit(-3 * dx, -3 * dy);
    onMove();
  });
  /** @param {WheelEvent} event */
  const wheel = (event) => {
    event.preventDefault();
    camera.zoom(Math.exp(event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 0.0015 : 0.05)));
    onMove();
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const factor = { "+": 0.8, "=": 0.8, "-": 1.25 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(direction || factor)) return;
    if (direction) (event.shiftKey ? camera.pan : camera.orbit)(-0.1 * direction[0], -0.1 * direction[1]);
    camera.zoom(factor ?? 1);
    event.preventDefault();
    onMove();
  });
}
