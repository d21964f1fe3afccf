// The 3D view of one shot. It positions the camera, and draws each layer in order.

import { drawLimbs, limbsAt } from "./hitboxes.js";
import { Renderer } from "./renderer.js";
import { Camera, attachControls } from "./camera.js";
import { crossingLabels } from "./details.js";
import { elementById } from "./dom.js";
import { describeQuery, drawQuery } from "./broadphase.js";
import { drawMap } from "./map.js";
import { UP, add, clip, cross, distance, dot, lerp, muzzleOf, positionOf, positionAt, subtract } from "./vector.js";

/** @import { Limb, HitboxStyle } from "./hitboxes.js" */
/** @import { Catalog, Explanation, TimedPoint, Vec } from "./data.js" */
/** @import { MapBatches } from "./map.js" */

// These colours must match the legend's colours in the style sheet.
const REWOUND = { hue: 198, opacity: 0.86 };
const ON_SERVER = { hue: 27, opacity: 0.3 };
const MARKED = { hue: 338, opacity: 0.9 };
const PATH = "#fde047";
/** An obstacle within this distance of the target is framed together with it. */
const NEAR_OBSTACLE = 6000;

/** @type {(samples: TimedPoint[]) => Vec[][]} */
const segmentsOf = (samples) =>
  samples.slice(1).map((sample, index) => [positionOf(samples[index]), positionOf(sample)]);

/** @type {(samples: TimedPoint[], time: number) => TimedPoint[]} */
const pathUntil = (samples, time) => [
  ...samples.filter((sample) => sample[3] <= time),
  [...positionAt(samples, time), time],
];

/** @type {(layer: string) => boolean} */
const isShown = (layer) => elementById(`show-${layer}`, HTMLInputElement).checked;

export class Scene {
  #canvas = elementById("view", HTMLCanvasElement);
  #camera = new Camera();
  #catalog;
  /** @type {{ shot: Explanation, mapBatches: MapBatches } | null} */
  #shown = null;
  #time = 0;
  #animationFrame = 0;

  /** @param {Catalog} catalog */
  constructor(catalog) {
    this.#catalog = catalog;
    attachControls(this.#camera, this.#canvas, () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(this.#canvas);
    elementById("legend", HTMLElement).addEventListener("change", () => this.redraw());
  }

  /**
   * @param {Explanation} shot
   * @param {MapBatches} mapBatches
   */
  load(shot, mapBatches) {
    this.#shown = { shot, mapBatches };
    this.setView("verdict");
  }

  /**
   * Moves the camera to a named view, or close to a point.
   * @param {string | Vec} view
   */
  setView(view) {
    if (!this.#shown) return;
    const { shot } = this.#shown;
    const camera = this.#camera;
    const muzzle = muzzleOf(shot);
    const key = positionOf(shot.key);
    const line = subtract(key, muzzle);
    const range = distance(key, muzzle);
    const target = shot.bodies.at(0);
    const tracks = target ? [target.rewound, target.server] : [];
    const shapes = target ? this.#shapesOf(target) : [];
    const limbs = tracks.flatMap((track) => limbsAt(shapes, track, shot.key[3]));
    let points = [key, ...limbs.map((limb) => limb.center)];
    if (view === "verdict" && shot.obstacle) {
      points = [shot.obstacle, ...(distance(shot.obstacle, key) < NEAR_OBSTACLE ? points : [])];
    }
    const [min, max] = [Math.min, Math.max].map(
      (extreme) => /** @type {Vec} */ ([0, 1, 2].map((axis) => extreme(...points.map((point) => point[axis])))),
    );
    const center = lerp(min, max, 0.5);
    const span = points.length > 1 ? distance(min, max) + 1100 : 5000;

    // From this side the two sets of hitboxes hide each other least.
    const [rewoundFeet, serverFeet] = tracks.map(({ feet }) => (feet.length > 0 ? positionAt(feet, shot.key[3]) : key));
    const moved = serverFeet ? subtract(serverFeet, rewoundFeet) : line;
    const side = dot(moved, line) * dot(moved, cross(line, UP)) < 0 ? -1 : 1;

    if (typeof view !== "string") camera.aim(view, 1200, line, 0.9, -0.25);
    else if (view === "path") camera.aim(lerp(muzzle, key, 0.5), 0.7 * range + 4000, line, 1.25, -0.5);
    else if (view === "above") camera.aim(center, 1.5 * span, line, 0, -Math.PI);
    else if (view !== "shooter") camera.aim(center, span, line, 0.55 * side, -0.2);
    else {
      camera.aim(center, span, subtract(center, muzzle));
      camera.fixedDistance = Math.max(distance(center, muzzle), 500);
    }
    this.redraw();
  }

  /** Draws the scene as it was at `time`, on the next animation frame. */
  redraw(time = this.#time) {
    this.#time = time;
    this.#canvas.ariaBusy = "true";
    cancelAnimationFrame(this.#animationFrame);
    this.#animationFrame = requestAnimationFrame(() => {
      if (this.#shown) this.#draw(this.#shown.shot, this.#shown.mapBatches);
      this.#canvas.ariaBusy = "false";
    });
  }

  /**
   * @param {Explanation} shot
   * @param {MapBatches} mapBatches
   */
  #draw(shot, mapBatches) {
    const renderer = new Renderer(this.#canvas, this.#camera);
    const time = this.#time;
    // After the bullet has stopped, its last step is still shown.
    const flown = Math.min(time, shot.paths[0]?.at(-1)?.[3] ?? time);
    const query = shot.surveys.findLast(({ during }) => during[0] <= flown && flown <= during[1]);
    const shownQuery = time === shot.key[3] ? (shot.surveys.find(({ is_key }) => is_key) ?? query) : query;
    const description = shot.surveys.length > 0 ? describeQuery(this.#catalog, shownQuery) : "";
    elementById("broadphase", HTMLElement).textContent = description;
    if (isShown("map")) drawMap(renderer, mapBatches);
    if (isShown("grid") && shownQuery) drawQuery(renderer, shownQuery);

    // The path is drawn under the bodies, and what is nearer than they are is drawn again over them.
    this.#drawPaths(renderer, shot, Infinity);
    this.#drawBodies(renderer, shot);
    this.#drawPaths(renderer, shot, renderer.depth(positionOf(shot.key)));
    this.#drawLabels(renderer, shot);
    if (!isShown("grid") || !shownQuery) return;
    for (const [person, [min, max], isCandidate] of shownQuery.boxes) {
      const isUnnamed = isCandidate && shot.bodies.every((body) => body.person !== person);
      if (isUnnamed) renderer.label(lerp([min[0], max[1], min[2]], max, 0.5), this.#catalog.people[person], "#86efac");
    }
  }

  /**
   * @param {Renderer} renderer
   * @param {Explanation} shot
   * @param {number} depth
   */
  #drawPaths(renderer, shot, depth) {
    /** @param {TimedPoint[]} samples */
    const nearer = (samples) => segmentsOf(samples).map((ends) => clip(ends, (point) => depth - renderer.depth(point)));
    renderer.lines(nearer(shot.unflown), "#e2e8f0", 1.2, [6, 6]);
    for (const [index, path] of shot.paths.entries()) {
      renderer.lines(nearer(path), `${PATH}44`);
      renderer.lines(nearer(pathUntil(path, this.#time)), index === 0 ? PATH : `${PATH}88`, index === 0 ? 2 : 1);
    }
  }

  /** @param {{ character: number }} body */
  #shapesOf(body) {
    return this.#catalog.shapes[body.character] ?? [];
  }

  /**
   * @param {Renderer} renderer
   * @param {Explanation} shot
   */
  #drawBodies(renderer, shot) {
    /** @type {[Limb, HitboxStyle][]} */
    const onServer = [];
    /** @type {[Limb, HitboxStyle][]} */
    const rewound = [];
    for (const body of shot.bodies) {
      const shapes = this.#shapesOf(body);
      for (const limb of limbsAt(shapes, body.server, this.#time)) onServer.push([limb, ON_SERVER]);
      for (const [bit, limb] of limbsAt(shapes, body.rewound, this.#time).entries()) {
        rewound.push([limb, (body.marked >> bit) & 1 ? MARKED : REWOUND]);
      }
      if (body.rewound.feet.length > 0) this.#drawScaleRings(renderer, positionAt(body.rewound.feet, this.#time));
    }
    if (isShown("server")) drawLimbs(renderer, onServer);
    if (isShown("rewound")) drawLimbs(renderer, rewound);
  }

  /**
   * Draws rings half a metre apart on the floor, to show the scale.
   * @param {Renderer} renderer
   * @param {Vec} feet
   */
  #drawScaleRings(renderer, feet) {
    for (const ring of [1, 2, 3]) {
      /** @param {number} step */
      const pointOnRing = (step) => {
        const angle = (step * Math.PI) / 24;
        return add(feet, [Math.cos(angle), 0, Math.sin(angle)], ring * 500);
      };
      const segments = Array.from({ length: 48 }, (_, step) => [pointOnRing(step), pointOnRing(step + 1)]);
      renderer.lines(segments, `rgb(226 232 240 / ${0.24 / ring})`);
    }
  }

  /**
   * @param {Renderer} renderer
   * @param {Explanation} shot
   */
  #drawLabels(renderer, shot) {
    const time = this.#time;
    const labels = crossingLabels(shot);
    const [target] = shot.bodies.filter((body) => body.rewound.feet.length > 0);
    const center = renderer.project(target ? positionAt(target.rewound.feet, time) : positionOf(shot.key));
    /** @type {(point: Vec, from: { x: number }) => number} */
    const labelSide = (point, from) => (renderer.project(point).x < from.x - 1 ? -1 : 1);
    const gapSide = shot.gap ? labelSide(shot.gap.from, renderer.project(shot.gap.to)) : 1;
    if (shot.gap && time === shot.key[3]) {
      renderer.lines([[shot.gap.from, shot.gap.to]], "#ffffff", 2);
      renderer.label(lerp(shot.gap.from, shot.gap.to, 0.5), shot.gap.label, "#ffffff", gapSide);
    }
    for (const path of shot.paths) renderer.disc(positionAt(path, time), PATH, 3.5);
    for (const [index, crossing] of shot.crossings.entries()) {
      if (crossing.at[3] > time + 1) continue;
      const point = positionOf(crossing.at);
      const colour = crossing.is_body ? "#fda4c0" : "#e2e8f0";
      const text = `${labels[index]}  ${crossing.is_body ? crossing.what : `${crossing.material}, ${crossing.result}`}`;
      renderer.disc(point, colour, 3.5);
      if (shot.pellets.length === 0) renderer.label(point, text, colour, labelSide(point, center));
    }
    for (const body of shot.bodies) {
      const centers = limbsAt(this.#shapesOf(body), body.rewound, time).map((limb) => limb.center);
      const top = centers.sort((a, b) => a[1] - b[1]).at(-1);
      if (top) renderer.label(add(top, [0, 130, 0]), this.#catalog.people[body.person], "#7dd3fc", -gapSide);
    }
    if (this.#camera.fixedDistance === null) {
      renderer.disc(muzzleOf(shot), "#e2e8f0", 4);
      renderer.label(muzzleOf(shot), "shooter's eye", "#e2e8f0", -1);
    }
  }
}
