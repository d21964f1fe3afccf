// Drives two pages in headless Chromium with no GPU. The program's test `page_works_in_a_browser` makes them.
//
// The range has 48 shots, 125 ms apart, that go in turn to a runner's head, over it, to his torso and into a wall. The
// yard has the seven shots that `engine/cli/tests/suite/inspect/yard.rs` describes.

import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { RANGE, YARD, browser, countPixels, isBulletInView, open, page, problems, text, waitForShot } from "./page.js";

const ANN = "</script><img src=x onerror=f()>";
const BOB = `<b>Bob</b> &amp; "'`;

afterEach(() => assert.deepEqual(problems.splice(0), [], "it logs no error, and asks for nothing"));
after(() => browser.close());

test("names stay text", async () => {
  await open(RANGE, 0);
  assert.equal(await text("verdict"), `hit ${BOB} in the head for 0 damage`);
  assert.deepEqual(await page.locator("#shooter option").allTextContents(), ["anyone", ANN, BOB]);
  assert.equal(await page.locator(".row-shooter").first().textContent(), ANN);
  assert.ok((await text("crossings")).includes(`${BOB}: head`));
  assert.equal(await page.locator("img, main b, nav b").count(), 0);
});

test("filters combine, and pick a shot that passes", async () => {
  await open(RANGE, 0);
  assert.equal(await text("count"), "48 shots");
  await page.selectOption("#outcome", "hit");
  assert.equal(await text("count"), "24 of 48 shots");
  await page.selectOption("#limb", "torso");
  assert.equal(await text("count"), "12 of 48 shots");
  await waitForShot(2);
  await page.selectOption("#target", { label: BOB });
  assert.equal(await text("count"), "12 of 48 shots");
  await page.selectOption("#shooter", { label: BOB });
  assert.equal(await text("count"), "0 of 48 shots");
  assert.equal(await page.locator(".row").count(), 0);
});

test("a shot is picked by a click, by keys and by its address", async () => {
  await open(RANGE, 0);
  assert.ok((await page.locator(".row").count()) < 30, "only the rows in view exist");
  await page.click("#row-3");
  await waitForShot(3);
  assert.match(await text("verdict"), /^stopped in [\d.]+ cm of brick$/);
  assert.equal(new URL(page.url()).hash, "#shot=3");
  await page.keyboard.press("End");
  await waitForShot(47);
  await page.keyboard.press("k");
  await waitForShot(46);

  await page.selectOption("#outcome", "hit");
  await page.goto(`${RANGE}#shot=21`);
  await waitForShot(21);
  assert.equal(await text("verdict"), "missed the head by 20 cm");
  assert.equal(await page.locator("#row-21").getAttribute("aria-selected"), "true");
});

test("both sets of hitboxes, the path, the grid and the map are drawn, and can be hidden", async () => {
  await open(RANGE, 0);
  const rewound = await countPixels("rewound");
  const server = await countPixels("server");
  const marked = await countPixels("marked");
  assert.ok(rewound.count > 3000 && server.count > 3000 && marked.count > 300, JSON.stringify([rewound, server, marked]));
  assert.ok((await countPixels("path")).count > 50);
  assert.ok(server.x > rewound.x + 50, "he runs to the right, and is further on by the server's time");
  assert.ok(marked.y < rewound.y, "the head is on top");
  assert.ok((await text("broadphase")).includes(`Candidates: ${BOB}.`));
  for (const layer of ["map", "grid", "server", "rewound"]) {
    const before = await countPixels("any");
    await page.uncheck(`#show-${layer}`);
    assert.ok((await countPixels("any")).count < before.count - 500, layer);
  }
});

test("the slider moves the bullet and the rewound target, and comes back to the key moment", async () => {
  await open(RANGE, 0);
  await page.uncheck("#show-map");
  await page.uncheck("#follow");
  const rewound = await countPixels("marked");
  const server = await countPixels("server");
  const clock = await text("clock");
  await page.fill("#time", "0");
  assert.match(await text("clock"), /^0\.0 ms, 2\d\d\.\d ms behind the server$/);
  assert.ok((await countPixels("marked")).x < rewound.x - 10);
  assert.ok(Math.abs((await countPixels("server")).x - server.x) < 8, "the server stands still through catch-up");
  await page.click("#key-moment");
  assert.ok(Math.abs((await countPixels("marked")).x - rewound.x) < 1);
  assert.equal(await text("clock"), clock);
});

test("the view orbits, pans and zooms", async () => {
  await open(RANGE, 0);
  await page.uncheck("#show-map");
  const box = (await page.locator("#view").boundingBox()) ?? assert.fail();
  const x = box.x + box.width / 2;
  const y = box.y + box.height / 2;
  /** @param {number} dx */
  const drag = async (dx) => {
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + dx, y);
    await page.mouse.up();
  };
  const first = await countPixels("marked");
  await page.keyboard.down("Shift");
  await drag(100);
  await page.keyboard.up("Shift");
  assert.ok(Math.abs((await countPixels("marked")).x - first.x - 100) < 20);
  await page.keyboard.press("1");
  await page.keyboard.press("+");
  assert.ok((await countPixels("marked")).count > 1.3 * first.count);
  await page.keyboard.press("1");
  await drag(box.height);
  assert.ok((await countPixels("server")).x < (await countPixels("rewound")).x, "from behind, they have changed sides");
});

test("the bullet stays in view along the whole slider, in every view", async () => {
  await open(YARD, 0);
  await page.uncheck("#show-map");
  /** @type {[string, number[]][]} */
  const sweeps = [["verdict", [0, 70, 140, 210, 290, 350, 400]], ["shooter", [140, 400]], ["path", [0, 400]]];
  for (const [view, positions] of sweeps) {
    await page.click(`#views [value=${view}]`);
    for (const position of positions) {
      await page.fill("#time", String(position));
      assert.ok(await isBulletInView(), `${view} at ${position}`);
    }
  }
});

test("Play starts at the muzzle, resumes from a pause, and ends on the wall that stopped the bullet", async () => {
  await open(YARD, 0);
  // The page's clock is replaced, so that the result does not depend on this machine's speed.
  const [paused, resumed, last] = await page.locator("#play").evaluate(async (/** @type {HTMLElement} */ play) => {
    let now = 0;
    performance.now = () => now;
    /** @param {number} ms */
    const wait = async (ms) => {
      now += ms;
      await new Promise(requestAnimationFrame);
      return /** @type {HTMLInputElement} */ (document.getElementById("time")).valueAsNumber;
    };
    play.click();
    await wait(1000);
    play.click();
    const position = await wait(5000);
    play.click();
    return [position, await wait(500), await wait(60_000)];
  });
  assert.deepEqual([paused, resumed, last], [100, 150, 400]);
  assert.ok(await isBulletInView());
  assert.ok((await countPixels("brick")).count > 5000);
});

test("a crossing 110 m beyond the target shows its wall", async () => {
  await open(YARD, 0);
  assert.ok((await countPixels("brick")).count < 5000);
  await page.locator("#crossings tr", { hasText: "brick" }).locator("button").click();
  assert.ok((await countPixels("brick")).count > 5000);
});

test("verdicts name every victim, tell a stray shot from a blocked one, and count only cover before the target", async () => {
  await open(YARD, 0);
  assert.match(await text("verdict"), /^hit bot 10 in the head .* bot 2 in the head/);
  assert.match(await text("row-3"), /came near nobody/);
  assert.match(await text("crossings"), /wood.*went through/);
  await page.selectOption("#outcome", "through cover");
  assert.deepEqual(await Promise.all(["#row-0", "#row-1"].map((id) => page.locator(id).count())), [0, 1]);
});

test("numbers in names sort by their value", async () => {
  await open(YARD, 0);
  const names = await page.locator("#target option").allTextContents();
  assert.deepEqual(names, ["anyone", "Ann", "bot 2", "bot 3", "bot 4", "bot 10"]);
  await page.selectOption("#target", { label: "bot 3" });
  await waitForShot(1);
});

test("it says whether the target was hidden, and draws the smoke", async () => {
  await open(YARD, 1);
  assert.match(await text("notes"), /bot 3 was hidden from the shooter behind a wall, and withheld by the fog of war/);
  await page.selectOption("#sight", "behind smoke");
  await waitForShot(2);
  assert.equal(await text("count"), "1 of 7 shots");
  assert.match(await text("notes"), /bot 4 was hidden from the shooter behind smoke/);
  await page.uncheck("#show-map");
  await page.keyboard.press("5");
  const withSmoke = await countPixels("any");
  await page.uncheck("#show-entities");
  assert.ok((await countPixels("any")).count < withSmoke.count - 5000);
});

test("it draws an entity that was hit, a door, and a pane before and after it broke", async () => {
  await open(YARD, 4);
  assert.ok((await countPixels("marked")).count > 3000);
  assert.match(await text("crossings"), /gate.*pane.*entity 4096/);
  await page.keyboard.press("5");
  assert.ok((await countPixels("mover")).count > 200);
  assert.equal((await countPixels("broken")).count, 0);
  await page.keyboard.press("j");
  await waitForShot(5);
  await page.keyboard.press("5");
  assert.match(await text("facts"), /gate \(closed\), pane \(broken\)/);
  assert.ok((await countPixels("broken")).count > 50);
});

test("a time or a number jumps to its shot", async () => {
  await open(RANGE, 30);
  const seconds = Number(/at 0:([\d.]+)/.exec(await text("byline"))?.[1]);
  /** @type {[string, number][]} */
  const jumps = [[`0:${seconds + 1}`, 38], [String(seconds - 1.03), 22], ["#12", 12], ["1:00:00", 47]];
  for (const [wanted, shot] of jumps) {
    await page.fill("#jump", wanted);
    await page.keyboard.press("Enter");
    await waitForShot(shot);
  }
  // The J and the K must not move through the list.
  await page.locator("#jump").pressSequentially("kj k\n");
  assert.equal(await page.locator("#jump:invalid").count(), 1);
  assert.equal(new URL(page.url()).hash, "#shot=47");
});

test("a filter keeps the place, Back undoes each step, and a reload keeps the filters", async () => {
  await open(RANGE, 29);
  await page.selectOption("#limb", "torso");
  assert.equal(await page.locator('.row[aria-selected="true"]').getAttribute("id"), "row-30");
  await page.selectOption("#shooter", { label: ANN });
  await page.click("#row-34");
  await page.reload();
  await waitForShot(34);
  assert.equal(await page.locator("#shooter option:checked").textContent(), ANN);
  assert.equal(await page.locator("#limb option:checked").textContent(), "torso");
  await page.goBack();
  await waitForShot(30);
  await page.goBack();
  await page.goBack();
  await waitForShot(29);
  assert.equal(await text("count"), "48 shots");
});

test("the terms are explained", async () => {
  await open(YARD, 1);
  const explained = await page.locator("#help dt").allTextContents();
  const used = ["As rewound", "As then on the server", ...(await page.locator("#facts dt, th.numeric").allTextContents())];
  assert.deepEqual(used.filter((term) => !explained.includes(term)), ["Weapon"]);
  await page.click("th >> text=Energy before");
  assert.match(await page.locator("#help .asked + dd").innerText(), /energy as it arrived/);
  await page.keyboard.press("Escape");
  assert.ok(await page.locator("#help").isHidden());
});

test("in a small window, nothing lies over the view and the view covers no text", async () => {
  await open(RANGE, 3);
  // The longest explanations have about twice as many notes as this one.
  await page.locator("#notes").evaluate((notes) => notes.append(...notes.cloneNode(true).childNodes));
  for (const [width, height] of [[1280, 600], [1024, 640], [390, 844]]) {
    await page.setViewportSize({ width, height });
    const overlapping = await page.locator("#view").evaluate((canvas) => {
      const view = canvas.getBoundingClientRect();
      return [...document.querySelectorAll("main :is(button, label, h2, li, p)")].flatMap((element) => {
        const { left, right, top, bottom } = element.getBoundingClientRect();
        const overlaps = left < view.right && right > view.left && top < view.bottom && bottom > view.top;
        return overlaps ? [element.textContent] : [];
      });
    });
    assert.deepEqual(overlapping, [], `at ${width} by ${height}`);
  }
});

test("on a phone, every value of every crossing is on the screen, and no word is broken", async () => {
  await open(YARD, 0, { width: 390, height: 844 });
  const faults = await page.locator("#crossings").evaluate((table) => {
    const walker = document.createTreeWalker(table, NodeFilter.SHOW_TEXT);
    const found = [];
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      for (const { 0: word, index } of node.textContent?.matchAll(/\S+/g) ?? []) {
        const range = new Range();
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        const lines = range.getClientRects();
        if (lines.length !== 1 || lines[0].right > innerWidth) found.push(word);
      }
    }
    return found;
  });
  assert.deepEqual(faults, []);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});
