// Draws the map around one shot. The map is clipped to boxes along the shot's route, and drawn translucent. Each surface
// that a bullet met has a small box of its own, so it is always drawn, and is drawn brighter.

import { loadTile } from "./blocks.js";
import { UP, add, boundsOf, clamp, clip, cornersOf, cross, distance, dot, lerp } from "./vector.js";
import { normalize, positionOf, subtract } from "./vector.js";

/** @import { Renderer } from "./renderer.js" */
/** @import { Box, Catalog, Explanation, PlacedMover, Vec } from "./data.js" */
/** @typedef {{ corners: Vec[], material: string, normal: Vec, isMover: boolean, distanceToLine: number }} Face */
/** @typedef {{ ends: Vec[], face: Face, isFlat: boolean }} Edge */
/** @typedef {Map<string, Vec[][]>} Batches Polygons or segments, grouped by their colour. */
/** @typedef {{ fills: Batches, strokes: Batches, dashes: Batches }} MapBatches */

/** How far a clip box extends from the route. The program embeds the tiles within twice this distance. */
const CLIP_MARGIN = 9000;
/** How far the brighter part of a surface extends from a crossing, for each of its two steps of brightness. */
const CROSSING_MARGINS = [3000, 600];
/** Crossings within this distance of each other share their boxes. */
const SHARED_BOX_DISTANCE = 300;
/** A face was met at a crossing if its plane passes within this distance of it. */
const SAME_PLANE_DISTANCE = 10;
/** The largest number of faces in each kind of box. Those nearest its line are kept. */
const MAX_FACES = { toKey: 5000, beyondKey: 1500, crossing: 300 };
// These colours must match the legend's colours in the style sheet.
const MOVER_EDGE = "#5eead4cc";
const BROKEN_EDGE = "#f87171cc";
const LIGHT = normalize([0.45, 0.8, 0.25]);

/** @type {Record<string, [hue: number, saturation: number]>} */
const MATERIAL_COLOURS = {
  brick: [10, 45],
  concrete: [215, 8],
  drywall: [48, 18],
  earth: [110, 14],
  glass: [185, 45],
  "sheet metal": [200, 16],
  steel: [225, 22],
  water: [210, 55],
  wood: [32, 42],
};

/**
 * @param {string} material
 * @param {number} lightness
 * @param {number} opacity
 */
function materialColour(material, lightness, opacity) {
  const hashed = [...material].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 360, 0);
  const [hue, saturation] = Object.hasOwn(MATERIAL_COLOURS, material) ? MATERIAL_COLOURS[material] : [hashed, 25];
  return `hsl(${hue} ${saturation}% ${lightness}% / ${opacity})`;
}

/** A box around a line. Its sides are upright. */
class ClipBox {
  /**
   * @param {Vec} from
   * @param {Vec} to
   * @param {number} margin
   */
  constructor(from, to, margin) {
    this.from = from;
    this.to = to;
    const along = normalize([to[0] - from[0], 0, to[2] - from[2]]);
    this.planes = [along, cross(along, UP), UP].flatMap((axis) => {
      const [low, high] = [dot(from, axis), dot(to, axis)].sort((a, b) => a - b);
      /** @type {((point: Vec) => number)[]} */
      const pair = [(point) => dot(point, axis) - low + margin, (point) => high + margin - dot(point, axis)];
      return pair;
    });
  }

  /** @param {Vec[]} corners */
  clipPolygon(corners) {
    const isOut = this.planes.some((plane) => corners.every((corner) => plane(corner) < 0));
    return isOut ? [] : this.planes.reduce(clip, corners);
  }

  /** @param {Box} box */
  mayTouch(box) {
    const corners = cornersOf(box);
    return this.planes.every((plane) => corners.some((corner) => plane(corner) >= 0));
  }

  /** @param {Vec} point */
  distanceTo(point) {
    const path = subtract(this.to, this.from);
    const fraction = clamp(dot(subtract(point, this.from), path) / (dot(path, path) || 1), 0, 1);
    return distance(point, lerp(this.from, this.to, fraction));
  }
}

/**
 * Returns the triangles of one tile that intersect `clipBox`.
 * @param {Catalog} catalog
 * @param {number} index
 * @param {PlacedMover | undefined} placement
 * @param {ClipBox} clipBox
 * @returns {Promise<Face[]>}
 */
async function facesOfTile(catalog, index, placement, clipBox) {
  /** @type {(corner: Vec) => Vec} */
  const place = (corner) => placement?.[1].reduce((sum, axis, part) => add(sum, axis, corner[part]), placement[2]) ?? corner;
  if (!clipBox.mayTouch(boundsOf(cornersOf(catalog.tiles[index].bounds).map(place)))) return [];
  const tile = await loadTile(index);
  const placed = tile.corners.map(place);
  return tile.triangles.flatMap(([a, b, c, material]) => {
    const corners = [placed[a], placed[b], placed[c]];
    const inside = clipBox.clipPolygon(corners);
    if (inside.length < 3) return [];
    const normal = normalize(cross(subtract(placed[b], placed[a]), subtract(placed[c], placed[a])));
    const size = Math.max(...inside.map((corner) => distance(corner, inside[0])));
    const distanceToLine = clipBox.distanceTo(inside[0]) - size;
    return [{ corners, material: catalog.materials[material] ?? "", normal, isMover: !!placement, distanceToLine }];
  });
}

/**
 * Returns the triangles that intersect `clipBox`, nearest to its line first.
 * @param {Catalog} catalog
 * @param {ClipBox} clipBox
 * @param {PlacedMover[]} movers
 * @param {boolean} hasStaticMap Whether to include the triangles that belong to no mover.
 */
async function facesIn(catalog, clipBox, movers, hasStaticMap = true) {
  const tiles = catalog.tiles.flatMap(({ mover }, index) => {
    const placement = movers.find(([id]) => id === mover);
    return placement || (mover === null && hasStaticMap) ? [facesOfTile(catalog, index, placement, clipBox)] : [];
  });
  return (await Promise.all(tiles)).flat().sort((a, b) => a.distanceToLine - b.distanceToLine);
}

/**
 * Returns each edge of `faces` once, except those between two nearly coplanar faces.
 * @param {Face[]} faces
 */
function edgesOf(faces) {
  /** @type {Map<string, Edge>} */
  const edges = new Map();
  for (const face of faces) {
    for (const [index, corner] of face.corners.entries()) {
      const ends = [corner, face.corners[(index + 1) % 3]];
      const key = `${face.material} ${face.isMover} ${ends.map(String).sort()}`;
      const edge = edges.get(key);
      if (edge) edge.isFlat = Math.abs(dot(edge.face.normal, face.normal)) > 0.94;
      else edges.set(key, { ends, face, isFlat: false });
    }
  }
  return [...edges.values()].filter((edge) => !edge.isFlat);
}

/** @type {(batches: Batches, colour: string, corners: Vec[]) => void} */
function addToBatch(batches, colour, corners) {
  if (!batches.has(colour)) batches.set(colour, []);
  batches.get(colour)?.push(corners);
}

/**
 * Adds the map around one stretch of the route. Where stretches overlap, a batch still covers each pixel once.
 * @param {MapBatches} batches
 * @param {Catalog} catalog
 * @param {Explanation} shot
 * @param {ClipBox} clipBox
 * @param {number} maxFaces
 */
async function addStretch({ fills, strokes, dashes }, catalog, shot, clipBox, maxFaces) {
  const faces = (await facesIn(catalog, clipBox, shot.movers)).slice(0, maxFaces);
  for (const { corners, material, normal, isMover } of faces) {
    const lightness = 38 + 10 * Math.round(2 * Math.abs(dot(normal, LIGHT)));
    addToBatch(fills, materialColour(material, lightness, isMover ? 0.22 : 0.13), clipBox.clipPolygon(corners));
  }
  for (const { ends, face } of edgesOf(faces)) {
    const isNear = Math.min(...ends.map((end) => clipBox.distanceTo(end))) < CLIP_MARGIN / 3;
    const colour = face.isMover ? MOVER_EDGE : materialColour(face.material, 68, isNear ? 0.4 : 0.14);
    addToBatch(strokes, colour, clipBox.clipPolygon(ends));
  }
  for (const { ends } of edgesOf((await facesIn(catalog, clipBox, shot.broken, false)).slice(0, maxFaces))) {
    addToBatch(dashes, BROKEN_EDGE, clipBox.clipPolygon(ends));
  }
}

/**
 * Adds the surfaces that bullets met at `points`, which are close together.
 * @param {MapBatches} batches
 * @param {Catalog} catalog
 * @param {Explanation} shot
 * @param {Vec[]} points
 */
async function addSurfaceMet({ fills, strokes }, catalog, shot, points) {
  const boxes = CROSSING_MARGINS.map((margin) => new ClipBox(points[0], points[0], margin));
  /** @param {Face} face */
  const isMet = ({ corners, normal }) =>
    points.some((point) => Math.abs(dot(subtract(point, corners[0]), normal)) < SAME_PLANE_DISTANCE);
  const faces = (await facesIn(catalog, boxes[0], shot.movers)).filter(isMet).slice(0, MAX_FACES.crossing);
  for (const [step, box] of boxes.entries()) {
    for (const { corners, material } of faces) {
      addToBatch(fills, materialColour(material, 52 + 10 * step, 0.2), box.clipPolygon(corners));
    }
  }
  for (const { ends, face } of edgesOf(faces)) {
    addToBatch(strokes, materialColour(face.material, 75, 0.6), boxes[0].clipPolygon(ends));
  }
}

/**
 * Loads the map around `shot`, and groups it into batches of one colour.
 * @param {Catalog} catalog
 * @param {Explanation} shot
 */
export async function loadMapAround(catalog, shot) {
  /** @type {MapBatches} */
  const batches = { fills: new Map(), strokes: new Map(), dashes: new Map() };
  const [muzzle, key, ...beyond] = shot.route;
  await addStretch(batches, catalog, shot, new ClipBox(muzzle, key, CLIP_MARGIN), MAX_FACES.toKey);
  let from = key;
  for (const to of beyond) {
    if (distance(from, to) < CLIP_MARGIN / 2) continue;
    await addStretch(batches, catalog, shot, new ClipBox(from, to, CLIP_MARGIN), MAX_FACES.beyondKey);
    from = to;
  }

  /** @type {Vec[][]} */
  const groups = [];
  for (const point of shot.crossings.filter(({ is_map }) => is_map).map(({ at }) => positionOf(at))) {
    const group = groups.find(([first]) => distance(first, point) < SHARED_BOX_DISTANCE);
    if (group) group.push(point);
    else groups.push([point]);
  }
  for (const points of groups) await addSurfaceMet(batches, catalog, shot, points);
  return batches;
}

/**
 * @param {Renderer} renderer
 * @param {MapBatches} mapBatches
 */
export function drawMap(renderer, { fills, strokes, dashes }) {
  for (const [colour, polygons] of fills) renderer.faces(polygons, colour);
  for (const [colour, segments] of strokes) renderer.lines(segments, colour);
  for (const [colour, segments] of dashes) renderer.lines(segments, colour, 1, [5, 5]);
}
