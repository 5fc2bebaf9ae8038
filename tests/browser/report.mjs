// Drives the report page in headless Chromium. tests/it/report.rs makes the ledger.
// usage: node report.mjs CHROMIUM PAGE

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const [executablePath, file] = process.argv.slice(2);
const url = pathToFileURL(file).href;

const browser = await chromium.launch({ executablePath });
const permissions = ["clipboard-read", "clipboard-write"];
const page = await browser.newPage({ offline: true, permissions });

const ids = () => page.locator(".lesson").evaluateAll((rows) => rows.map((row) => row.dataset.id));
/** Waits until the element shows the text. */
const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = async (...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};
const open = async (address) => {
  await page.goto("about:blank");
  await page.goto(`${url}#${address}`);
};

/** The words that are drawn on more than one line. It runs in the page. */
function brokenWords() {
  const [texts, broken] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
  while (texts.nextNode()) {
    for (const { 0: word, index } of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
      const range = new Range();
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word);
    }
  }
  return broken;
}

const tests = {
  async "what needs attention comes first, with the command to type"() {
    await open("");
    await shows("#headline", "2 of 124 lessons need attention");
    await shows("#origin", /^main at [0-9a-f]{8} Fetch the old way/);
    assert.deepEqual((await ids()).slice(0, 2), ["scope", "wide"]);
    await shows(".lesson", "git lessons verify scope");
    await page.click(".lesson");
    await page.click(".command button");
    await shows(".command button", "Copied");
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    assert.equal(copied, "git lessons verify scope");
  },

  async "it works by keyboard alone"() {
    await open("");
    await press("Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "Enter");
    assert.deepEqual(await ids(), ["scope", "wide"], "the first tile filters by its state");
    await press("Enter", "/");
    await page.keyboard.type("HOSTILE onerror");
    assert.deepEqual(await ids(), ["hostile"]);
    await press("Tab", "Tab", "Tab", "Tab", "Enter");
    await shows("#lesson:focus", "Background");
    await press("Escape");
    await shows(".lesson:focus", "hostile");
  },

  async "reload, Back and Forward keep the filters and the open lesson"() {
    await open("");
    await page.click("[data-state=stale]");
    await page.locator("#q").pressSequentially("scope");
    await page.click(".lesson");
    await shows("#lesson", "Keep scope whole");
    assert.equal(page.url(), `${url}#q=scope&state=stale&lesson=scope`);

    await page.reload();
    await shows("#lesson", "Keep scope whole");
    assert.equal(await page.textContent(".runs"), "●✕●");
    await page.goBack();
    await page.locator("#lesson").waitFor({ state: "hidden" });
    assert.equal(await page.inputValue("#q"), "scope");
    await page.goBack();
    await shows("#count", /^2 of 124/);
    assert.equal(await page.inputValue("#q"), "", "one search is one step");
    await page.goForward();
    await shows("#count", /^1 of 124/);
  },

  async "it says when nothing matches, and the filters can be cleared"() {
    await open("q=nowhere&state=stale&type=rule&lesson=absent");
    await shows("#list", "No lesson matches these filters.");
    await shows("#lesson", "This report has no lesson absent.");
    await page.click("#clear");
    await shows("#count", "124 of 124 lessons");
    assert.equal(await page.locator("[aria-pressed=true]").count(), 0);
  },

  async "a body is rendered, and its markup and script addresses stay text"() {
    await open("lesson=HOSTILE");
    await shows("#lesson h2", "</script><img src=x onerror=alert(1)>");
    await shows(".markdown strong", "strong");
    await shows(".markdown li", "two");
    await shows(".markdown pre", "</script><img src=x onerror=alert(1)>");
    await shows(".markdown", "<b onclick=alert(1)>markup</b>, a script (javascript:alert(1))");
    const links = await page.locator(".markdown a").evaluateAll((all) => all.map((a) => a.href));
    assert.deepEqual(links, ["https://example.com/a", "https://example.com/b.png"]);
    assert.equal(await page.locator("img, .markdown b").count(), 0);
  },

  async "every key is shown and searched"() {
    const texts = ["legacy_fetch", "always warm", "peer hung up", "deploy/charts", "JIRA-12"];
    for (const text of [...texts, "all is 1", "make proposal"]) {
      await open(new URLSearchParams({ q: text }));
      assert.equal((await ids()).length, 1, text);
      await page.click(".lesson");
      await shows("#lesson", text);
    }
  },

  async "a long list says what it holds back"() {
    await open("lesson=wide");
    await shows("#lesson", "and 5 more");
    assert.equal((await ids()).length, 50);
    await page.getByText("Show more (74 not shown)").click();
    await page.getByText("Show more (24 not shown)").click();
    assert.equal((await ids()).length, 124);
  },

  async "the other views have the guards, the catches, the repeats and the map"() {
    await open("guards");
    await shows("#guards-view", "what they would have done, and not what happened");
    await page.click("summary.guard");
    await shows("#guards-view dl", /Matches now.*old\.py:2.*Would have stopped.*Fetch the old way/);
    await page.click("nav >> text=Caught");
    await shows(".event", /Keep scope whole.*Mended by.*mended$/);
    await page.click("nav >> text=Broken again");
    await shows("#repeats-view", /1 in CI; last on.*Sessions01/);
    await page.click("nav >> text=Map");
    await shows("#ungoverned .place", /^billing\/0 of 12$/);
    await shows("#root-files", "README.md");
    await page.goBack();
    await page.click("#repeats-view a");
    await shows("#lesson", /Caught by<\/script>/);
  },

  async "it follows the system's light or dark setting"() {
    const backgrounds = new Set();
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    assert.equal(backgrounds.size, 2);
  },

  async "on a phone no word is broken, and nothing sticks out"() {
    await page.setViewportSize({ width: 390, height: 800 });
    const lessons = ["lesson=scope", "lesson=hostile"];
    for (const address of ["", ...lessons, "guards", "caught", "repeats", "map"]) {
      await open(address);
      assert.deepEqual(await page.evaluate(brokenWords), [], address);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, address);
    }
  },
};

try {
  const [problems, requests] = [[], new Set()];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => requests.add(request.url().split("#")[0]));
  for (const [name, test] of Object.entries(tests)) {
    console.log(name);
    await test();
    assert.deepEqual(problems, []);
  }
  assert.deepEqual([...requests], [url], "it loads nothing");
} finally {
  await browser.close();
}
