// Opens the pages that `page.test.js` drives, and reads what they show.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

export const [RANGE, YARD] = ["RANGE_PAGE", "YARD_PAGE"].map(
  (name) => pathToFileURL(process.env[name] ?? assert.fail(`${name} must name a page`)).href,
);
export const browser = await launch();
export const page = await browser.newPage({ offline: true });
page.setDefaultTimeout(120_000);

/** @type {string[]} */
export const problems = [];
page.on("console", (message) => {
  if (message.type() === "error") problems.push(message.text());
});
page.on("pageerror", (error) => problems.push(error.message));
page.on("request", (request) => {
  if (![RANGE, YARD].some((url) => request.url().startsWith(url))) problems.push(request.url());
});

/** @param {string} id */
export const text = async (id) => (await page.locator(`#${id}`).textContent()) ?? "";

/** @param {number} shot */
export const waitForShot = (shot) => page.locator("#byline", { hasText: `Shot ${shot},` }).waitFor();

/**
 * Loads a page afresh, at one of its shots.
 * @param {string} url
 * @param {number} shot
 */
export async function open(url, shot, viewport = { width: 1280, height: 800 }) {
  await page.goto("about:blank");
  await page.setViewportSize(viewport);
  await page.goto(`${url}#shot=${shot}`);
  await waitForShot(shot);
}

/**
 * Counts the pixels of the view that have one layer's colour, and finds their centroid.
 * @param {"rewound" | "server" | "marked" | "path" | "brick" | "mover" | "broken" | "any"} layer
 */
export async function countPixels(layer) {
  await page.locator('#view[aria-busy="false"]').waitFor();
  return page.locator("#view").evaluate((/** @type {HTMLCanvasElement} */ canvas, wanted) => {
    /** @type {Record<string, (red: number, green: number, blue: number) => boolean>} */
    const layers = {
      rewound: (red, green, blue) => blue > red + 100 && green > red + 50,
      server: (red, green, blue) => red > green + 40 && green > blue + 30,
      marked: (red, green, blue) => red > green + 120 && blue > green + 30,
      path: (red, green, blue) => red > 220 && green > 200 && blue < 110,
      brick: (red, green, blue) => red > green + 35 && Math.abs(green - blue - 10) < 12,
      mover: (red, green, blue) => green > red + 70 && blue > red + 55 && green > blue,
      broken: (red, green, blue) => red > green + 100 && Math.abs(green - blue) < 6,
      any: () => true,
    };
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    let count = 0;
    let x = 0;
    let y = 0;
    for (let at = 0; at < pixels.length; at += 4) {
      if (pixels[at + 3] < 10 || !layers[wanted](pixels[at], pixels[at + 1], pixels[at + 2])) continue;
      count += 1;
      x += (at / 4) % canvas.width;
      y += at / 4 / canvas.width;
    }
    return { count, x: x / count, y: y / count };
  }, layer);
}

/** Looks for three by three pixels of the path's colour. The bullet is that wide, and the path is not. */
export async function isBulletInView() {
  await page.locator('#view[aria-busy="false"]').waitFor();
  return page.locator("#view").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const { width, height } = canvas;
    const pixels = new Uint32Array(canvas.getContext("2d")?.getImageData(0, 0, width, height).data.buffer ?? new ArrayBuffer(0));
    const [path] = new Uint32Array(Uint8Array.of(0xfd, 0xe0, 0x47, 0xff).buffer);
    const block = [0, 1, 2].flatMap((row) => [0, 1, 2].map((column) => row * width + column));
    return pixels.some((pixel, at) => pixel === path && block.every((offset) => pixels[at + offset] === path));
  });
}
