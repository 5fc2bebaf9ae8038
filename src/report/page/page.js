// Draws the report from the figures in the page. Text from lessons is only ever set as text.

/**
 * @typedef {{result: "pass" | "fail", time: string, author: string}} Run
 * @typedef {{id: string, type: string, title: string, state: string, reason: string, body: string,
 *   symptom?: string, fix?: string, files?: string[], paths?: string[], tags?: string[],
 *   triggers?: string[], check?: {run: string, expect?: string}, catches?: string[],
 *   supersedes?: string[], related?: string[], retired?: {reason?: string, by?: string},
 *   changed: string[], run_count: number, runs: Run[]}} Lesson
 * @typedef {{path: string, files: number, governed: number, lessons: number, changes: number}} Folder
 * @typedef {{lesson: string, time: string, author: string, failures: number, mended: string | null}} Catch
 * @typedef {{id: string, command: number, edit: number, push: number, ci: number,
 *   last: string}} Repeated
 * @typedef {{sessions: number, failed_share: number | null, checked_share: number | null,
 *   recurring_per_100_sessions: number | null}} Rates
 * @typedef {{repository: string, ledger: string, generated: string, states: Record<string, number>,
 *   lessons: Lesson[], caught: Catch[], broken_again: Repeated[],
 *   rates: {date: string, before: Rates, after: Rates} | null,
 *   map: {commits: number, folders: Folder[]}}} Figures
 * @typedef {Node | string} Content
 */

/** Rows are drawn this many at a time, so that 10,000 lessons cost no more than 50. */
const PAGE = 50;
/** Those that need attention come first. */
const STATES = "failing stale expired orphaned unverified pending proven advice retired".split(" ");

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @param {string} time */
const day = (time) => time.slice(0, 10);
/** @param {number} n @param {string} noun */
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} tag @param {string} className @param {Content[]} content */
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

/** A `<details>` whose content is made when it is first opened.
 * @param {string} className @param {HTMLElement} summary @param {() => Content[]} content */
function disclosure(className, summary, content) {
  const details = /** @type {HTMLDetailsElement} */ (element("details", className, summary));
  details.addEventListener("toggle", () => details.append(...content()), { once: true });
  return details;
}

/** @type {Figures} */
const figures = JSON.parse(byId("figures").textContent ?? "");

// Lessons

const lessons = figures.lessons.toSorted(
  (a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state),
);
const words = lessons.map(({ id, title, symptom, fix, body, files, paths, tags, triggers }) =>
  [id, title, symptom, fix, body, files, paths, tags, triggers].join(" ").toLowerCase(),
);
const catchers = Map.groupBy(
  lessons.flatMap((gate) => (gate.catches ?? []).map((defect) => ({ defect, gate: gate.id }))),
  (link) => link.defect.toLowerCase(),
);
/** @type {Set<string>} */
const chosenStates = new Set();
/** @type {Lesson[]} */
let matches = [];

/** @param {string} id */
function linkTo(id) {
  const link = element("a", "", id);
  link.setAttribute("href", `#lesson=${encodeURIComponent(id)}`);
  return link;
}

/** @param {Lesson} lesson @returns {Content[]} */
function history({ runs, run_count }) {
  const [first, last] = [runs[0], runs.at(-1)];
  if (!first || !last) return [];
  const marks = runs.map((run) => {
    const mark = element("span", run.result, run.result === "pass" ? "●" : "✕");
    mark.title = `${run.result}, ${day(run.time)}, ${run.author}`;
    mark.role = "img";
    return mark;
  });
  const summary = `\n${count(run_count, "run")}; the last was a ${last.result}, by ${last.author}`;
  return [`${day(first.time)} `, element("span", "runs", ...marks), ` ${day(last.time)}`, summary];
}

/** @param {Lesson} lesson */
function facts(lesson) {
  /** @param {string | undefined} value */
  const text = (value) => (value ? [value] : []);
  /** @param {string | undefined} value */
  const code = (value) => (value ? [element("code", "", value)] : []);
  /** @type {[string, Content[]][]} */
  const rows = [
    ["State", text(lesson.reason)],
    ["Changed", code(lesson.changed.join("\n"))],
    ["Avoid", text(lesson.retired?.reason)],
    ["Replaced by", text(lesson.retired?.by).map(linkTo)],
    ["Symptom", text(lesson.symptom)],
    ["Fix", text(lesson.fix)],
    ["Why", text(lesson.body)],
    ["Governs", code(lesson.files?.join("\n"))],
    ["Check", code(lesson.check?.run)],
    ["Tags", text(lesson.tags?.join(", "))],
    ["Catches", (lesson.catches ?? []).map(linkTo)],
    ["Caught by", (catchers.get(lesson.id.toLowerCase()) ?? []).map((link) => linkTo(link.gate))],
    ["Supersedes", (lesson.supersedes ?? []).map(linkTo)],
    ["Related", (lesson.related ?? []).map(linkTo)],
    ["Runs", history(lesson)],
  ];
  const filled = rows.filter(([, content]) => content.length > 0);
  return element(
    "dl",
    "",
    ...filled.flatMap(([name, content]) => [
      element("dt", "", name),
      element("dd", "", ...content),
    ]),
  );
}

/** @param {Lesson} lesson */
function lessonRow(lesson) {
  const name = element(
    "span",
    "",
    element("bdi", "", lesson.title),
    " ",
    element("code", "", lesson.id),
  );
  const summary = element(
    "summary",
    "",
    element("b", lesson.state, lesson.state),
    name,
    element("span", "quiet", lesson.type),
  );
  return disclosure("lesson", summary, () => [facts(lesson)]);
}

function showMore() {
  const shown = byId("list").childElementCount;
  const rows = matches.slice(shown, shown + PAGE).map(lessonRow);
  byId("list").append(...rows);
  byId("more").hidden = shown + PAGE >= matches.length;
  return rows;
}

/** @param {Lesson[]} found */
function show(found) {
  matches = found;
  byId("count").textContent =
    `${matches.length.toLocaleString("en")} of ${count(lessons.length, "lesson")}`;
  byId("list").replaceChildren();
  return showMore();
}

function filter() {
  const terms = control("search").value.toLowerCase().split(/\s+/);
  const [type, tag] = [control("type").value, control("tag").value];
  /** @param {Lesson} lesson @param {number} index */
  const passes = (lesson, index) =>
    (chosenStates.size === 0 || chosenStates.has(lesson.state)) &&
    (!type || lesson.type === type) &&
    (!tag || lesson.tags?.includes(tag)) &&
    terms.every((term) => words[index]?.includes(term));
  show(lessons.filter(passes));
}

/** Shows just the lesson that the address names, so that links and the back button work. */
function followAddress() {
  const id = new URLSearchParams(location.hash.slice(1)).get("lesson")?.toLowerCase();
  if (!id) return filter();
  const [row] = show(lessons.filter((lesson) => lesson.id.toLowerCase() === id));
  byId("count").append(
    ". ",
    Object.assign(element("a", "", "Back to the list"), { href: "#lessons" }),
  );
  if (row) {
    row.open = true;
    row.querySelector("summary")?.focus();
  }
}

function drawFilters() {
  for (const state of STATES.filter((state) => figures.states[state])) {
    const tile = element(
      "button",
      state,
      element("b", "", figures.states[state]?.toLocaleString("en") ?? ""),
      state,
    );
    tile.ariaPressed = "false";
    tile.addEventListener("click", () => {
      if (!chosenStates.delete(state)) chosenStates.add(state);
      tile.ariaPressed = String(chosenStates.has(state));
      filter();
    });
    byId("states").append(tile);
  }
  const choices = {
    type: lessons.map((lesson) => lesson.type),
    tag: lessons.flatMap((lesson) => lesson.tags ?? []),
  };
  for (const [id, values] of Object.entries(choices)) {
    for (const value of [...new Set(values)].sort()) byId(id).append(new Option(value, value));
  }
  for (const id of ["search", "type", "tag"]) byId(id).addEventListener("input", filter);
  byId("more").addEventListener("click", () => showMore()[0]?.querySelector("summary")?.focus());
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || document.activeElement === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
}

// The map

const [whole, ...folders] = figures.map.folders;
/** @param {Folder} folder */
const parentOf = (folder) => folder.path.slice(0, Math.max(0, folder.path.lastIndexOf("/")));
const subfolders = Map.groupBy(folders, parentOf);

/** @param {string} className @param {number} part @param {number} all @param {string} label */
function bar(className, part, all, label) {
  const filled = element("span", `bar ${className}`);
  filled.style.setProperty("--share", `${part && Math.max(3, (100 * part) / all)}%`);
  return element("span", "", filled, label);
}

/** @param {string} parent @returns {HTMLElement[]} */
function folderRows(parent) {
  return (subfolders.get(parent) ?? []).map((folder) => {
    const isLeaf = !subfolders.has(folder.path);
    const parts = folder.path.split("/");
    const row = element(
      isLeaf ? "div" : "summary",
      "folder",
      element("code", "", `${parts.at(-1)}/`),
      bar("proven", folder.governed, folder.files, `${folder.governed} of ${folder.files}`),
      bar(
        folder.lessons ? "quiet" : "pending",
        folder.changes,
        figures.map.commits,
        `${folder.changes}`,
      ),
      element("span", "quiet", folder.lessons ? count(folder.lessons, "lesson") : ""),
    );
    row.style.setProperty("--depth", `${parts.length - 1}`);
    return isLeaf ? row : disclosure("", row, () => folderRows(folder.path));
  });
}

function drawMap() {
  const window = `Commits are counted in the last ${count(figures.map.commits, "change")} of HEAD.`;
  byId("coverage").textContent =
    `Lessons govern ${whole?.governed ?? 0} of ${count(whole?.files ?? 0, "file")}. ${window}`;
  byId("folders").append(...folderRows(""));

  // The outermost folder with no lesson speaks for those inside it.
  const governed = new Set([
    "",
    ...folders.filter((folder) => folder.lessons).map((folder) => folder.path),
  ]);
  const busiest = folders
    .filter((folder) => !folder.lessons && folder.changes > 1 && governed.has(parentOf(folder)))
    .sort((a, b) => b.changes - a.changes)
    .slice(0, 10)
    .map((folder) =>
      element(
        "li",
        "",
        element("code", "", `${folder.path}/`),
        ` changed in ${count(folder.changes, "commit")}`,
      ),
    );
  if (busiest.length > 0) byId("unguarded").append(...busiest);
  else byId("unguarded").replaceWith(element("p", "quiet", "No such folder."));
}

// What checks caught

function drawCatches() {
  const { caught } = figures;
  const mended = caught.filter((found) => found.mended).length;
  const latest = caught.length > PAGE ? ` These are the latest ${PAGE}.` : "";
  byId("tally").textContent = caught.length
    ? `Checks caught ${count(caught.length, "failure")}; ${mended} passed again afterwards.${latest}`
    : "No check has failed yet.";
  for (const { lesson, time, author, mended } of caught.slice(0, PAGE)) {
    const since = mended
      ? element("span", "pass", `passed again on ${day(mended)}`)
      : element("span", "fail", "no pass since");
    byId("catches").append(
      element("li", "", `${day(time)} `, linkTo(lesson), ` failed for ${author}; `, since),
    );
  }
}

// Broken again

function drawRepeats() {
  const repeats = figures.broken_again;
  const first = repeats.length > PAGE ? ` These are the ${PAGE} most often broken.` : "";
  byId("repeat-tally").textContent = repeats.length
    ? `Commands, edits and pushes are counted in this clone only.${first}`
    : "No lesson is known to have been broken since it was recorded.";
  for (const { id, command, edit, push, ci, last } of repeats.slice(0, PAGE)) {
    const places = [
      command && `${command} at a command`,
      edit && `${edit} at an edit`,
      push && `${push} at a push`,
      ci && `${ci} in CI`,
    ];
    const caught = ` ${places.filter(Boolean).join(", ")}; last on ${day(last)}`;
    byId("repeated").append(element("li", "", linkTo(id), caught));
  }
}

function drawRates() {
  if (!figures.rates) return;
  const { date, before, after } = figures.rates;
  /** @type {[string, keyof Rates, number, string][]} */
  const rows = [
    ["Sessions", "sessions", 1, ""],
    ["Commands that failed", "failed_share", 100, "%"],
    ["Recurring errors per 100 sessions", "recurring_per_100_sessions", 1, ""],
    ["Edits that were checked", "checked_share", 100, "%"],
  ];
  const items = rows.map(([name, key, scale, unit]) => {
    const [then, now] = [before[key], after[key]].map((rate) =>
      rate === null ? "too few" : `${Math.round(rate * scale)}${unit}`,
    );
    return element("li", "", `${name}: ${then} before, ${now} since`);
  });
  byId("rates").append(
    element("h3", "", `This clone's journal, before ${day(date)} and since`),
    element("ul", "", ...items),
  );
}

document.title = `Lessons of ${figures.repository}`;
byId("title").textContent = document.title;
byId("origin").textContent = `Ledger ${figures.ledger.slice(0, 12)}, on ${day(figures.generated)}`;
drawFilters();
followAddress();
drawMap();
drawCatches();
drawRepeats();
drawRates();
