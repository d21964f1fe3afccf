// The 3D view of one shot. It draws each layer in order.

import { MARKED, ON_SERVER, REWOUND, drawLimbs, limbsAt } from "./hitboxes.js";
import { Renderer } from "./renderer.js";
import { Camera, attachControls } from "./camera.js";
import { crossingLabels } from "./details.js";
import { elementById } from "./dom.js";
import { describeQuery, drawQuery } from "./broadphase.js";
import { drawSmoke, solidEntityLimbs } from "./entities.js";
import { Framing } from "./framing.js";
import { drawMap } from "./map.js";
import { add, circle, clip, lerp, muzzleOf, outline, positionOf, positionAt } from "./vector.js";

/** @import { Limb, HitboxStyle } from "./hitboxes.js" */
/** @import { Catalog, Crossing, Explanation, TimedPoint, Vec } from "./data.js" */
/** @import { MapBatches } from "./map.js" */

// This colour must match the legend's colour in the style sheet.
const PATH = "#fde047";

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

/** @type {(crossing: Crossing) => string} */
const describeCrossing = ({ is_map, what, material, result }) =>
  is_map ? `${what === "the map" ? "" : `${what}: `}${material}, ${result}` : what;

export class Scene {
  #canvas = elementById("view", HTMLCanvasElement);
  #follow = elementById("follow", HTMLInputElement);
  #camera = new Camera();
  #catalog;
  /** @type {{ shot: Explanation, mapBatches: MapBatches, framing: Framing } | null} */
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
   * Shows a shot at its key moment.
   * @param {Explanation} shot
   * @param {MapBatches} mapBatches
   */
  load(shot, mapBatches) {
    this.#shown = { shot, mapBatches, framing: new Framing(this.#camera, this.#canvas, this.#catalog, shot) };
    this.#time = shot.key[3];
    this.setView("verdict");
  }

  /**
   * Moves the camera to a named view, or close to a point.
   * @param {string | Vec} view
   */
  setView(view) {
    this.#shown?.framing.setView(view, this.#time);
    this.redraw();
  }

  /** @param {number} time */
  setTime(time) {
    if (this.#follow.checked) this.#shown?.framing.follow(this.#time, time);
    this.#time = time;
    this.redraw();
  }

  /** Draws the scene on the next animation frame. */
  redraw() {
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
    if (isShown("entities")) drawSmoke(renderer, shot.entities);

    // The path is drawn under the bodies, and what is nearer than they are is drawn again over them.
    this.#drawPaths(renderer, shot, Infinity);
    this.#drawBodies(renderer, shot);
    this.#drawPaths(renderer, shot, renderer.depth(positionOf(shot.key)));
    this.#drawLabels(renderer, shot);
    for (const [person, [min, max], isCandidate] of isShown("grid") ? (shownQuery?.boxes ?? []) : []) {
      const isUnnamed = isCandidate && shot.bodies.every((body) => body.person !== person);
      if (isUnnamed) renderer.label(lerp([min[0], max[1], min[2]], max, 0.5), this.#catalog.people[person], "#86efac");
    }
    // The bullets are drawn last, so that nothing hides them.
    for (const [index, path] of shot.paths.entries()) renderer.disc(positionAt(path, time), PATH, index === 0 ? 5 : 3.5);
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
    const entities = isShown("entities") ? solidEntityLimbs(shot.entities) : [];
    drawLimbs(renderer, [...(isShown("rewound") ? rewound : []), ...entities]);
  }

  /**
   * Draws rings half a metre apart on the floor, to show the scale.
   * @param {Renderer} renderer
   * @param {Vec} feet
   */
  #drawScaleRings(renderer, feet) {
    for (const ring of [1, 2, 3]) {
      const segments = outline(circle(feet, [1, 0, 0], [0, 0, 1], ring * 500));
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
    if (shot.paths.length > 0) renderer.keepClear(positionAt(shot.paths[0], time));
    if (shot.gap && time === shot.key[3]) {
      renderer.lines([[shot.gap.from, shot.gap.to]], "#ffffff", 2);
      renderer.label(lerp(shot.gap.from, shot.gap.to, 0.5), shot.gap.label, "#ffffff", gapSide);
    }
    for (const [index, crossing] of shot.crossings.entries()) {
      if (crossing.at[3] > time + 1) continue;
      const point = positionOf(crossing.at);
      const colour = crossing.is_map ? "#e2e8f0" : "#fda4c0";
      const text = `${labels[index]}  ${describeCrossing(crossing)}`;
      renderer.disc(point, colour, 3.5);
      if (shot.pellets.length === 0) renderer.label(point, text, colour, labelSide(point, center));
    }
    for (const body of shot.bodies) {
      const centers = limbsAt(this.#shapesOf(body), body.rewound, time).map((limb) => limb.center);
      const top = centers.sort((a, b) => a[1] - b[1]).at(-1);
      if (top) renderer.label(add(top, [0, 130, 0]), this.#catalog.people[body.person], "#7dd3fc", -gapSide);
    }
    for (const [position, text] of shot.labels) renderer.label(position, text, "#99f6e4");
    if (this.#camera.fixedDistance === null) {
      renderer.disc(muzzleOf(shot), "#e2e8f0", 4);
      renderer.label(muzzleOf(shot), "shooter's eye", "#e2e8f0", -1);
    }
  }
}
