// Drives the report page in headless Chromium, by keyboard alone.
// usage: node report.mjs CHROMIUM PAGE [FOLDER FOR SCREENSHOTS]

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const [executablePath, file, screenshots] = process.argv.slice(2);

const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage({ offline: true });
  const [problems, requests] = [[], []];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => requests.push(request.url()));
  const url = pathToFileURL(file).href;
  await page.goto(url);
  const ids = () => page.locator(".lesson > summary code").allTextContents();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  assert.equal(await page.textContent("#count"), "122 of 122 lessons");
  assert.equal((await ids()).length, 50, "a long list is drawn in pages");
  assert.equal((await ids())[0], "scope", "what needs attention comes first");

  await press("Tab", "Tab", "Tab", "Tab", "Tab", "Enter");
  assert.deepEqual(await ids(), ["scope"], "the first tile filters by its state");
  await press("Enter", "/");
  await page.keyboard.type("HOSTILE onerror");
  assert.deepEqual(await ids(), ["hostile"]);

  await press("Tab", "Tab", "Tab", "Enter");
  assert.match(await page.textContent(".lesson dl"), /<\/script><img src=x onerror=alert\(1\)>/);
  assert.equal(await page.locator("img").count(), 0, "a lesson's text stays text");

  await press("Tab", "Enter");
  assert.equal(await page.textContent(".runs"), "●✕●", "a link opens its lesson, with its runs");
  assert.match(await page.textContent(".lesson dl"), /Caught byhostile/);
  assert.match(await page.textContent("#unguarded"), /^billing\/ changed in 2 commits$/);
  assert.match(await page.textContent("#repeated"), /scope 1 in CI; last on/);
  assert.match(await page.textContent("#rates"), /Sessions: 0 before, 1 since/);
  assert.match(await page.textContent("#catches"), /scope failed .* passed again/);

  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    if (screenshots)
      await page.screenshot({ path: `${screenshots}/${colorScheme}.png`, fullPage: true });
  }
  assert.equal(backgrounds.size, 2);
  assert.deepEqual(problems, []);
  assert.deepEqual(requests, [url]);
} finally {
  await browser.close();
}
