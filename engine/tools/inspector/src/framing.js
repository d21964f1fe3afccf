// Positions the camera for one shot: the named views, and following the bullet.

import { limbsOfEntity } from "./entities.js";
import { limbsAt } from "./hitboxes.js";
import { flightTimes } from "./timeline.js";
import { UP, add, boundsOf, cross, distance, dot, lerp, muzzleOf, positionAt, positionOf, subtract } from "./vector.js";

/** @import { Camera } from "./camera.js" */
/** @import { Catalog, Explanation, Vec } from "./data.js" */

/** An obstacle or another victim within this distance of the key moment is framed together with the target. */
const FRAMED_TOGETHER = 5000;
/** The length that fits the view of a crossing. It is enough to recognise a wall. */
const CROSSING_SPAN = 3500;
/** Away from the key moment, a following camera shows this much more, and reaches that over this distance. */
const PULL_BACK = { factor: 2, distance: 6000 };
/** The shooter's eye is never closer than this to what it looks at. */
const MIN_EYE_DISTANCE = 500;

export class Framing {
  #camera;
  #canvas;
  #catalog;
  #shot;
  #isWholePath = false;

  /**
   * @param {Camera} camera
   * @param {HTMLCanvasElement} canvas
   * @param {Catalog} catalog
   * @param {Explanation} shot
   */
  constructor(camera, canvas, catalog, shot) {
    this.#camera = camera;
    this.#canvas = canvas;
    this.#catalog = catalog;
    this.#shot = shot;
  }

  /**
   * Moves the camera to a named view, or close to a point.
   * @param {string | Vec} view
   * @param {number} time The time that is shown.
   */
  setView(view, time) {
    const shot = this.#shot;
    const camera = this.#camera;
    const muzzle = muzzleOf(shot);
    const key = positionOf(shot.key);
    const line = subtract(key, muzzle);
    let points = this.#targetPoints();
    if (view === "verdict" && shot.obstacle) {
      points = [shot.obstacle, ...(distance(shot.obstacle, key) < FRAMED_TOGETHER ? points : [])];
    }
    const [min, max] = boundsOf(points);
    const center = lerp(min, max, 0.5);
    const span = points.length > 1 ? distance(min, max) + 1100 : 5000;

    this.#isWholePath = view === "path";
    if (typeof view !== "string") camera.aim(view, CROSSING_SPAN, this.#headingAt(time) ?? line, 0.6, -0.3);
    else if (view === "path") this.#frameWholePath(line);
    else if (view === "above") camera.aim(center, 1.5 * span, line, 0, -Math.PI);
    else if (view === "shooter") this.#lookFromEye(center, span / Math.max(distance(center, muzzle), MIN_EYE_DISTANCE));
    else camera.aim(center, span, line, 0.55 * this.#clearerSide(line), -0.2);
  }

  /**
   * Keeps the bullet in view as the time changes. The camera moves with it, so the user's angle and zoom are kept. The
   * whole path and the shooter's eye stay where they are, unless the bullet leaves the view.
   * @param {number} fromTime
   * @param {number} toTime
   */
  follow(fromTime, toTime) {
    const [path] = this.#shot.paths;
    if (!path || fromTime === toTime) return;
    const camera = this.#camera;
    const [from, to] = [fromTime, toTime].map((time) => positionAt(path, time));
    if (camera.fixedDistance === null && !this.#isWholePath) {
      camera.target = add(camera.target, subtract(to, from));
      camera.zoom(this.#pullBack(to) / this.#pullBack(from));
    }
    if (camera.sees(to, this.#canvas)) return;
    if (camera.fixedDistance === null) camera.target = to;
    else if (distance(to, muzzleOf(this.#shot)) > MIN_EYE_DISTANCE) this.#lookFromEye(to, camera.span / camera.fixedDistance);
  }

  /** Returns the key moment's position, and the centres of the hitboxes that belong with it. */
  #targetPoints() {
    const { key, bodies, entities } = this.#shot;
    const position = positionOf(key);
    const [target = [], ...others] = bodies.map(({ character, rewound, server }) =>
      [rewound, server].flatMap((track) => limbsAt(this.#catalog.shapes[character] ?? [], track, key[3])),
    );
    const alsoHit = [...others.flat(), ...entities.filter(({ marked }) => marked !== 0).flatMap(limbsOfEntity)];
    const nearby = alsoHit.filter(({ center }) => distance(center, position) < FRAMED_TOGETHER);
    // A limb's centre does not say how large an entity is, so a metre around each of these is framed too.
    const around = nearby.flatMap(({ center }) => [add(center, UP, -500), add(center, UP, 500)]);
    return [position, ...target.map(({ center }) => center), ...around];
  }

  /**
   * Returns the side of `line`, -1 or 1, from which the target's two sets of hitboxes hide each other least.
   * @param {Vec} line
   */
  #clearerSide(line) {
    const { key, bodies } = this.#shot;
    if (bodies.length === 0) return 1;
    const [rewound, server] = [bodies[0].rewound, bodies[0].server].map(({ feet }) =>
      feet.length > 0 ? positionAt(feet, key[3]) : positionOf(key),
    );
    const moved = subtract(server, rewound);
    return dot(moved, line) * dot(moved, cross(line, UP)) < 0 ? -1 : 1;
  }

  /**
   * Returns the direction in which the bullet flew just before `time`, if it had a time of flight.
   * @param {number} time
   */
  #headingAt(time) {
    const [path] = this.#shot.paths;
    if (!path) return null;
    const [from, to] = [time - 1000, time].map((when) => positionAt(path, when));
    return distance(from, to) > 10 ? subtract(to, from) : null;
  }

  /** @param {Vec} line */
  #frameWholePath(line) {
    const { route, paths, crossings } = this.#shot;
    const { end } = flightTimes(this.#shot);
    const points = [...route, ...crossings.map(({ at }) => positionOf(at)), ...paths.map((path) => positionAt(path, end))];
    const [min, max] = boundsOf(points);
    const camera = this.#camera;
    camera.aim(lerp(min, max, 0.5), 0.3 * distance(min, max) + 3000, line, 1.25, -0.5);
    for (let step = 0; step < 30 && !points.every((point) => camera.sees(point, this.#canvas)); step++) camera.zoom(1.1);
  }

  /**
   * @param {Vec} point
   * @param {number} fieldOfView The span divided by the distance.
   */
  #lookFromEye(point, fieldOfView) {
    const muzzle = muzzleOf(this.#shot);
    const range = Math.max(distance(point, muzzle), MIN_EYE_DISTANCE);
    this.#camera.aim(point, fieldOfView * range, subtract(point, muzzle));
    this.#camera.fixedDistance = range;
  }

  /**
   * Returns the factor by which the view is widened while the bullet is at `position`.
   * @param {Vec} position
   */
  #pullBack(position) {
    const { paths, key } = this.#shot;
    const away = distance(position, positionAt(paths[0], key[3])) / PULL_BACK.distance;
    return 1 + (PULL_BACK.factor - 1) * Math.min(away, 1);
  }
}
