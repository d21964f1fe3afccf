// Prints how long a page takes from the start of loading until its first shot is drawn.

import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

const browser = await launch();
for (let run = 0; run < 5; run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.waitForFunction(() => !document.getElementById("shot")?.hidden && document.getElementById("view")?.ariaBusy === "false");
  console.log(`${Math.round(await page.evaluate(() => performance.now()))} ms`);
  await page.close();
}
await browser.close();
