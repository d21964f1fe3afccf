// Poses a body's hitboxes at a given time, and draws them.

import { BOX_FACES, add, cornersOf, dot, lerp, outline, positionAt, subtract, normalize } from "./vector.js";

/** @import { Renderer } from "./renderer.js" */
/** @import { HitboxShape, Track, Vec } from "./data.js" */
/** @typedef {{ shape: HitboxShape, points: Vec[], center: Vec }} Limb */
/** @typedef {{ hue: number, saturation?: number, opacity: number }} HitboxStyle */

// These colours must match the legend's colours in the style sheet.
export const REWOUND = { hue: 198, opacity: 0.86 };
export const ON_SERVER = { hue: 27, opacity: 0.3 };
export const MARKED = { hue: 338, opacity: 0.9 };

const POINTS_PER_SHAPE = { sphere: 1, capsule: 2, box: 4 };

/**
 * @param {Track} track
 * @param {number} time
 */
function poseAt({ poses, stepwise }, time) {
  const last = Math.max(0, poses.findLastIndex(([start]) => start <= time));
  const [start, points] = poses[last];
  const next = poses[last + 1];
  if (stepwise || !next || time <= start) return points;
  return points.map((point, index) => lerp(point, next[1][index], (time - start) / (next[0] - start)));
}

/**
 * Returns a body's limbs in world space at `time`. There are none before its spawn or after its death.
 * @param {HitboxShape[]} shapes
 * @param {Track} track
 * @param {number} time
 * @returns {Limb[]}
 */
export function limbsAt(shapes, track, time) {
  const first = track.feet[0];
  const last = track.feet.at(-1);
  if (!last || track.poses.length === 0 || time < first[3] - 1 || time > last[3] + 1) return [];
  return placeShapes(shapes, poseAt(track, time), positionAt(track.feet, time));
}

/**
 * Returns `shapes` in world space, for a `pose` that is relative to `root`.
 * @param {HitboxShape[]} shapes
 * @param {Vec[]} pose
 * @param {Vec} root
 * @returns {Limb[]}
 */
export function placeShapes(shapes, pose, root) {
  const remaining = [...pose];
  return shapes.map((shape) => {
    const [start, ...rest] = remaining.splice(0, POINTS_PER_SHAPE[shape.kind]);
    const points = [add(root, start), ...(shape.kind === "box" ? rest : rest.map((end) => add(root, end)))];
    return { shape, points, center: shape.kind === "capsule" ? lerp(points[0], points[1], 0.5) : points[0] };
  });
}

/** @type {(style: HitboxStyle, lightness: number) => string} */
const fillColour = ({ hue, saturation = 82, opacity }, lightness) => `hsl(${hue} ${saturation}% ${lightness}% / ${opacity})`;

/** @type {(style: HitboxStyle) => string} */
const outlineColour = ({ hue, saturation = 90 }) => `hsl(${hue} ${saturation}% 72% / 0.85)`;

/**
 * Draws a capsule or a sphere. A capsule's outline is the convex hull of the discs at its ends.
 * @param {Renderer} renderer
 * @param {Limb} limb
 * @param {HitboxStyle} style
 */
function drawCapsule(renderer, { shape, points }, style) {
  if (points.some((point) => renderer.depth(point) < 1.5 * shape.size[0])) return;
  const [a, b] = [points[0], points[points.length - 1]].map((point) => renderer.project(point));
  const { context } = renderer;
  const radiusA = shape.size[0] * a.scale;
  const radiusB = shape.size[0] * b.scale;
  const separation = Math.hypot(b.x - a.x, b.y - a.y);
  const heading = Math.atan2(b.y - a.y, b.x - a.x);
  const [{ x, y }, radius] = radiusA > radiusB ? [a, radiusA] : [b, radiusB];
  const isDisc = separation <= Math.abs(radiusA - radiusB);
  let gradient;
  context.beginPath();
  if (isDisc) {
    context.arc(x, y, radius, 0, 2 * Math.PI);
    gradient = context.createRadialGradient(x - radius / 3, y - radius / 3, 0, x, y, radius);
  } else {
    const spread = Math.acos((radiusA - radiusB) / separation);
    context.arc(a.x, a.y, radiusA, heading + spread, heading - spread);
    context.arc(b.x, b.y, radiusB, heading - spread, heading + spread);
    const dx = -Math.sin(heading) * radius;
    const dy = Math.cos(heading) * radius;
    gradient = context.createLinearGradient(x - dx, y - dy, x + dx, y + dy);
  }
  context.closePath();
  for (const [stop, lightness] of [isDisc ? 64 : 28, 52, 28].entries()) {
    gradient.addColorStop(stop / 2, fillColour(style, lightness));
  }
  Object.assign(context, { fillStyle: gradient, strokeStyle: outlineColour(style), lineWidth: 1 });
  context.fill();
  context.stroke();
}

/**
 * @param {Renderer} renderer
 * @param {Limb} limb
 * @param {HitboxStyle} style
 */
function drawBox(renderer, { points: [center, ...axes] }, style) {
  const signs = cornersOf([[-1, -1, -1], [1, 1, 1]]);
  const corners = signs.map((sign) => axes.reduce((sum, axis, index) => add(sum, axis, sign[index]), center));
  for (const face of BOX_FACES.map((indices) => indices.map((index) => corners[index]))) {
    const faceCenter = lerp(face[0], face[2], 0.5);
    const facing = dot(normalize(subtract(faceCenter, center)), normalize(subtract(renderer.basis.eye, faceCenter)));
    if (facing <= 0) continue;
    renderer.faces([face], fillColour(style, 26 + 24 * facing));
    renderer.lines(outline(face), outlineColour(style));
  }
}

/**
 * Draws limbs from the farthest to the nearest.
 * @param {Renderer} renderer
 * @param {[Limb, HitboxStyle][]} limbs
 */
export function drawLimbs(renderer, limbs) {
  for (const [limb, style] of limbs.toSorted(([a], [b]) => renderer.depth(b.center) - renderer.depth(a.center))) {
    if (limb.shape.kind === "box") drawBox(renderer, limb, style);
    else drawCapsule(renderer, limb, style);
  }
}
