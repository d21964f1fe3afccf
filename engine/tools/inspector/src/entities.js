// Draws the entities around a shot, each where it was when the bullet passed it.

import { MARKED, drawLimbs, placeShapes } from "./hitboxes.js";
import { UP, add, circle, outline } from "./vector.js";

/** @import { Limb, HitboxStyle } from "./hitboxes.js" */
/** @import { Renderer } from "./renderer.js" */
/** @import { Entity } from "./data.js" */

// These colours must match the legend's colours in the style sheet.
const ENTITY_STYLES = {
  target: { hue: 88, saturation: 65, opacity: 0.8 },
  other: { hue: 88, saturation: 65, opacity: 0.15 },
  smoke: { hue: 213, saturation: 12, opacity: 0.3 },
};

/** @type {(entity: Entity) => Limb[]} */
export const limbsOfEntity = ({ shapes, pose, position }) => placeShapes(shapes, pose, position);

/**
 * Returns the shapes of the entities that are not smoke, each with its style.
 * @param {Entity[]} entities
 * @returns {[Limb, HitboxStyle][]}
 */
export function solidEntityLimbs(entities) {
  return entities
    .filter(({ kind }) => kind !== "smoke")
    .flatMap((entity) =>
      limbsOfEntity(entity).map((limb, bit) => {
        const style = (entity.marked >> bit) & 1 ? MARKED : ENTITY_STYLES[entity.kind];
        return /** @type {[Limb, HitboxStyle]} */ ([limb, style]);
      }),
    );
}

/**
 * Draws each cloud of smoke as a shaded sphere cut by level discs. The discs also show from inside it.
 * @param {Renderer} renderer
 * @param {Entity[]} entities
 */
export function drawSmoke(renderer, entities) {
  for (const limb of entities.filter(({ kind }) => kind === "smoke").flatMap(limbsOfEntity)) {
    drawLimbs(renderer, [[limb, ENTITY_STYLES.smoke]]);
    const radius = limb.shape.size[0];
    const rings = [-0.8, -0.4, 0, 0.4, 0.8, 1.2].map((latitude) =>
      circle(add(limb.center, UP, radius * Math.sin(latitude)), [1, 0, 0], [0, 0, 1], radius * Math.cos(latitude)),
    );
    for (const ring of rings) renderer.faces([ring], "#cbd5e110");
    renderer.lines(rings.flatMap(outline), "#cbd5e155");
  }
}
