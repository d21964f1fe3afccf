// Draws the map around one shot. The map is clipped to a box along the line of fire, and drawn translucent.

import { loadTile } from "./blocks.js";
import { UP, add, clamp, clip, cornersOf, cross, distance, dot, lerp } from "./vector.js";
import { muzzleOf, normalize, positionOf, subtract } from "./vector.js";

/** @import { Renderer } from "./renderer.js" */
/** @import { Box, Catalog, Explanation, Vec } from "./data.js" */
/** @typedef {{ corners: Vec[], material: number, normal: Vec, distanceToLine: number }} Face */
/** @typedef {{ ends: Vec[], material: number, normal: Vec, isFlat: boolean }} Edge */
/** @typedef {{ fills: Map<string, Vec[][]>, strokes: Map<string, Vec[][]> }} MapBatches */

/** How far the clip box extends from the line. The program embeds the tiles within twice this distance. */
const CLIP_MARGIN = 9000;
/** The largest number of faces that are drawn. Those nearest the line are kept. */
const MAX_FACES = 5000;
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

/** The box around the line from the shooter to the key moment. */
class ClipBox {
  /** @param {Explanation} shot */
  constructor(shot) {
    const from = muzzleOf(shot);
    const to = positionOf(shot.key);
    this.from = from;
    this.to = to;
    const along = normalize([to[0] - from[0], 0, to[2] - from[2]]);
    this.planes = [along, cross(along, UP), UP].flatMap((axis) => {
      const [low, high] = [dot(from, axis), dot(to, axis)].sort((a, b) => a - b);
      /** @type {((point: Vec) => number)[]} */
      const pair = [(point) => dot(point, axis) - low + CLIP_MARGIN, (point) => high + CLIP_MARGIN - dot(point, axis)];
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
 * Returns the triangles that intersect `clipBox`. Movers are placed where they were at the key moment.
 * @param {Catalog} catalog
 * @param {Explanation} shot
 * @param {ClipBox} clipBox
 */
async function facesIn(catalog, shot, clipBox) {
  const tiles = catalog.tiles.map(async ({ bounds, mover }, index) => {
    const placement = shot.movers.find(([id]) => id === mover);
    if (mover === null ? !clipBox.mayTouch(bounds) : !placement) return [];
    const tile = await loadTile(index);
    const placed = tile.corners.map((corner) => {
      if (!placement) return corner;
      const [, axes, translation] = placement;
      return axes.reduce((sum, axis, part) => add(sum, axis, corner[part]), translation);
    });
    return tile.triangles.flatMap(([a, b, c, material]) => {
      const corners = [placed[a], placed[b], placed[c]];
      const inside = clipBox.clipPolygon(corners);
      if (inside.length < 3) return [];
      const normal = normalize(cross(subtract(placed[b], placed[a]), subtract(placed[c], placed[a])));
      const size = Math.max(...inside.map((corner) => distance(corner, inside[0])));
      return [{ corners, material, normal, distanceToLine: clipBox.distanceTo(inside[0]) - size }];
    });
  });
  return (await Promise.all(tiles)).flat().sort((a, b) => a.distanceToLine - b.distanceToLine).slice(0, MAX_FACES);
}

/**
 * Returns each edge of `faces` once. An edge between two nearly coplanar faces is marked as flat.
 * @param {Face[]} faces
 */
function edgesOf(faces) {
  /** @type {Map<string, Edge>} */
  const edges = new Map();
  for (const { corners, material, normal } of faces) {
    for (const [index, corner] of corners.entries()) {
      const ends = [corner, corners[(index + 1) % 3]];
      const key = `${material} ${ends.map(String).sort()}`;
      const edge = edges.get(key);
      if (edge) edge.isFlat = Math.abs(dot(edge.normal, normal)) > 0.94;
      else edges.set(key, { ends, material, normal, isFlat: false });
    }
  }
  return [...edges.values()];
}

/**
 * Loads the map around `shot`, and groups it into batches of one colour.
 * @param {Catalog} catalog
 * @param {Explanation} shot
 * @returns {Promise<MapBatches>}
 */
export async function loadMapAround(catalog, shot) {
  const clipBox = new ClipBox(shot);
  const faces = await facesIn(catalog, shot, clipBox);
  /** @type {MapBatches} */
  const { fills, strokes } = { fills: new Map(), strokes: new Map() };
  /** @type {(batches: Map<string, Vec[][]>, colour: string, corners: Vec[]) => void} */
  const addToBatch = (batches, colour, corners) => {
    if (!batches.has(colour)) batches.set(colour, []);
    batches.get(colour)?.push(clipBox.clipPolygon(corners));
  };
  for (const { corners, material, normal } of faces) {
    const lightness = 38 + 10 * Math.round(2 * Math.abs(dot(normal, LIGHT)));
    addToBatch(fills, materialColour(catalog.materials[material] ?? "", lightness, 0.13), corners);
  }
  for (const { ends, material } of edgesOf(faces).filter((edge) => !edge.isFlat)) {
    const isNear = Math.min(...ends.map((end) => clipBox.distanceTo(end))) < CLIP_MARGIN / 3;
    addToBatch(strokes, materialColour(catalog.materials[material] ?? "", 68, isNear ? 0.4 : 0.14), ends);
  }
  return { fills, strokes };
}

/**
 * @param {Renderer} renderer
 * @param {MapBatches} mapBatches
 */
export function drawMap(renderer, { fills, strokes }) {
  for (const [colour, polygons] of fills) renderer.faces(polygons, colour);
  for (const [colour, segments] of strokes) renderer.lines(segments, colour);
}
