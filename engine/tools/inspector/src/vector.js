// Vector and polygon arithmetic in three dimensions.

/** @import { Box, Explanation, TimedPoint, Vec } from "./data.js" */

/** @type {Vec} */
export const UP = [0, 1, 0];

/** @type {(a: Vec, b: Vec, scale?: number) => Vec} */
export const add = (a, b, scale = 1) => [a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale];

/** @type {(a: Vec, b: Vec) => Vec} */
export const subtract = (a, b) => add(a, b, -1);

/** @type {(a: Vec, b: Vec) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vec, b: Vec) => Vec} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vec, b: Vec, fraction: number) => Vec} */
export const lerp = (a, b, fraction) => add(a, subtract(b, a), fraction);

/** @type {(a: Vec, b: Vec) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** @type {(a: Vec) => Vec} */
export const normalize = (a) => (dot(a, a) > 0 ? add([0, 0, 0], a, 1 / Math.hypot(...a)) : [0, 0, -1]);

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/** @type {(sample: TimedPoint) => Vec} */
export const positionOf = ([x, y, z]) => [x, y, z];

/** @type {(shot: Explanation) => Vec} */
export const muzzleOf = (shot) => positionOf((shot.paths[0] ?? shot.unflown)[0]);

/**
 * Returns a box's corners. Corner `n` is at the maximum along each axis whose bit is set in `n`.
 * @type {(box: Box) => Vec[]}
 */
export const cornersOf = (box) =>
  Array.from({ length: 8 }, (_, bits) => [box[bits & 1][0], box[(bits >> 1) & 1][1], box[bits >> 2][2]]);

/**
 * The faces of a box, as indices into the result of {@link cornersOf}.
 */
export const BOX_FACES = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

/** @type {(points: Vec[]) => Box} */
export const boundsOf = (points) =>
  /** @type {Box} */ (
    [Math.min, Math.max].map((extreme) => [0, 1, 2].map((axis) => extreme(...points.map((point) => point[axis]))))
  );

/**
 * Returns the corners of a circle around `center`, in the plane of the unit vectors `u` and `v`.
 * @type {(center: Vec, u: Vec, v: Vec, radius: number) => Vec[]}
 */
export const circle = (center, u, v, radius) =>
  Array.from({ length: 48 }, (_, step) => {
    const angle = (step * Math.PI) / 24;
    return add(add(center, u, radius * Math.cos(angle)), v, radius * Math.sin(angle));
  });

/** @type {(corners: Vec[]) => Vec[][]} */
export const outline = (corners) => corners.map((corner, index) => [corner, corners[(index + 1) % corners.length]]);

/**
 * Interpolates the position at `time` between `samples`. A time outside their range is clamped to it.
 * @param {TimedPoint[]} samples
 * @param {number} time
 */
export function positionAt(samples, time) {
  const last = Math.max(0, samples.findLastIndex((sample) => sample[3] <= time));
  const from = samples[last];
  const to = samples[last + 1];
  if (!to || time <= from[3]) return positionOf(from);
  return lerp(positionOf(from), positionOf(to), (time - from[3]) / (to[3] - from[3]));
}

/**
 * Clips a convex polygon or a segment to the half-space where `height` is not negative.
 * @param {Vec[]} corners
 * @param {(point: Vec) => number} height
 */
export function clip(corners, height) {
  const heights = corners.map(height);
  if (heights.every((value) => value >= 0)) return corners;
  const edges = corners.length === 2 ? 1 : corners.length;
  return corners.flatMap((corner, index) => {
    const next = (index + 1) % corners.length;
    const fromHeight = heights[index];
    const toHeight = heights[next];
    const kept = fromHeight >= 0 ? [corner] : [];
    if (index < edges && fromHeight >= 0 !== toHeight >= 0) {
      kept.push(lerp(corner, corners[next], fromHeight / (fromHeight - toHeight)));
    }
    return kept;
  });
}
