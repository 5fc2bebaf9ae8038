// Guards: what each looks for, what it matches now, and which commits it would have stopped.

/** @import { Content } from "./dom.js" */
/** @import { Finding, Forbid, Guarded, Lesson } from "./figures.js" */
import { linkTo } from "./address.js";
import {
  code,
  codeBlock,
  commitName,
  count,
  day,
  disclosure,
  element,
  excerpt,
  facts,
  note,
  number,
  paged,
  prose,
  tiles,
} from "./dom.js";
import { figures, guardsOf, lessonNamed } from "./figures.js";

const { guards } = figures;
const guardedById = new Map(guards.lessons.map((guarded) => [guarded.id, guarded]));
const repeatsById = new Map(figures.broken_again.map((repeated) => [repeated.id, repeated]));

/** @param {Lesson} lesson */
export const isGuarded = (lesson) => guardedById.has(lesson.id);

/** @param {Forbid} forbid */
function forbidden({ language, pattern, rule, regex, in: within, bad = [], good = [] }) {
  const shape = regex ?? pattern ?? rule;
  const where = within ? `, in ${within.join(", ")}` : "";
  return element(
    "div",
    "",
    note(`${regex ? "A regular expression" : `Code in ${language}`}${where}`),
    codeBlock(typeof shape === "string" ? shape : JSON.stringify(shape ?? null, null, 2)),
    ...bad.map((example) => codeBlock(example, "was")),
    ...good.map((example) => codeBlock(example, "now")),
  );
}

/** What a lesson's guards look for.
 * @param {Lesson} lesson @returns {[string, Content[]][]} */
export function guardFacts(lesson) {
  const { names, quotes, bug, forbid, together, acknowledge, commands } = guardsOf(lesson);
  /** @param {string[]} paths */
  const listed = (paths) => code(paths.join(", "));
  const hunks = bug?.map(({ path, was, now }) =>
    element("div", "", note(code(path)), codeBlock(was, "was"), codeBlock(now, "now")),
  );
  const pairs = together?.map(({ when, then }) =>
    element("div", "", "A change to ", listed(when), " must also change ", listed(then)),
  );
  return [
    ["Retired names", names?.map(code) ?? []],
    ["Retracted", quotes?.map((quote) => element("div", "", element("q", "", quote))) ?? []],
    ["The bug, and its fix", hunks ?? []],
    ["Forbidden", forbid?.map(forbidden) ?? []],
    ["Together", pairs ?? []],
    ["Acknowledge", acknowledge ? ["A change to its files must say that it is meant."] : []],
    ["Denied to agents", commands?.map(code) ?? []],
    ["Severity", onlyWarns(lesson) ? ["Its guards only warn."] : []],
  ];
}

/** @param {Lesson | undefined} lesson */
const onlyWarns = (lesson) => lesson && guardsOf(lesson).severity === "warn";

/** @param {Finding} finding @returns {Content[]} */
const matchRow = ({ path, line, excerpt }) => [
  code(line ? `${path}:${line}` : path),
  ...(excerpt ? [codeBlock(excerpt)] : []),
];

/** What a lesson's guards have found.
 * @param {string} id @returns {[string, Content[]][]} */
export function foundFacts(id) {
  const guarded = guardedById.get(id);
  if (!guarded) return [];
  const { fault, matches, would_have_stopped: past } = guarded;
  const lister = `git lessons backtest ${id} --json`;
  const commits = past?.first.map((it) => [`${day(it.time)} `, ...commitName(it)]) ?? [];
  const mend = `${fault}. Mend it with \`git lessons edit ${id}\`.`;
  const now = matches?.count && excerpt(matches.first.map(matchRow), matches.count, lister);
  const then = past?.count && excerpt(commits, past.count, lister);
  const none = `None of the last ${count(guards.commits, "commit")}.`;
  return [
    ["Broken guard", fault ? [element("span", "bad", ...prose(mend))] : []],
    ["Matches now", matches ? [now || "Nothing."] : []],
    [
      onlyWarns(lessonNamed(id)) ? "Would have warned of" : "Would have stopped",
      past ? [then || (guards.commits ? none : "No commit was tried.")] : [],
    ],
  ];
}

/** @param {Guarded} guarded */
function timesStopped({ id }) {
  const { command = 0, edit = 0, push = 0 } = repeatsById.get(id) ?? {};
  return command + edit + push;
}

/** @param {Guarded} guarded */
function guardRow(guarded) {
  const { id, fault, matches, would_have_stopped: past } = guarded;
  const lesson = /** @type {Lesson} */ (lessonNamed(id));
  const kinds = guardFacts(lesson).filter(([name, it]) => it.length > 0 && name !== "Severity");
  const labels = [...kinds.map(([name]) => name), ...(onlyWarns(lesson) ? ["Only warns"] : [])];
  /** @param {number | undefined} n @param {string} className @param {string} label */
  const cell = (n, className, label) => {
    const shown = n === undefined ? "–" : number(n);
    return element("span", n ? className : "quiet", shown, element("small", "", ` ${label}`));
  };
  const summary = element(
    "summary",
    "guard",
    element(
      "span",
      "",
      element("bdi", "", ...prose(lesson.title)),
      element("small", fault ? "bad" : "quiet", fault ? "Broken guard" : labels.join(" · ")),
    ),
    cell(matches?.count, "warn", "now"),
    cell(past?.count, "strong", "in history"),
    cell(timesStopped(guarded), "strong", "in this clone"),
  );
  return disclosure(summary, () => [facts([...foundFacts(id), ["Lesson", [linkTo(id)]]])]);
}

function howFarTried() {
  const { commits, seconds, is_out_of_time, is_cut } = guards;
  const time = ` Time ran out after ${count(seconds, "second")}; \`--budget\` allows more.`;
  return [
    `Today's guards were tried on the last ${count(commits, "commit")}, merges aside. `,
    "That shows what they would have done, and not what happened.",
    is_out_of_time ? time : "",
    is_cut ? " This clone lacks older history." : "",
  ].join("");
}

export function guardsView() {
  const all = guards.lessons;
  const heading = element("h2", "", "Guards know a mistake by its text, in any file");
  if (all.length === 0) {
    const how = "No lesson has one yet. `git lessons record --from-commit FIX` makes one of a fix.";
    return [heading, note(...prose(how))];
  }
  /** @param {(guarded: Guarded) => number | undefined} figure */
  const sum = (figure) => all.reduce((total, guarded) => total + (figure(guarded) ?? 0), 0);
  /** @param {Guarded} it */
  const finds = (it) => (it.matches?.count ?? 0) + (it.would_have_stopped?.count ?? 0);
  const sorted = all.toSorted(
    (a, b) =>
      Number(!a.fault) - Number(!b.fault) ||
      finds(b) + timesStopped(b) - finds(a) - timesStopped(a),
  );
  const { count: skipped, first } = guards.unchecked;
  const reasons = first.map(({ path, message }) => [code(path), ` ${message}`]);
  const columns = [
    "Lesson",
    "Matches now",
    "Past commits it would have stopped",
    "Stopped in this clone",
  ];
  return [
    heading,
    tiles([
      [sum((it) => it.matches?.count), "matched in the code now", "warn"],
      [guards.commits_stopped, "past commits would have been stopped or warned of", ""],
      [sum(timesStopped), "stopped by this clone's hooks", ""],
    ]),
    note(...prose(howFarTried())),
    element("div", "guard heading", ...columns.map((name) => element("span", "", name))),
    paged(sorted, guardRow),
    ...(skipped
      ? [
          element("h3", "", `${count(skipped, "file")} could not be checked`),
          excerpt(reasons, skipped, "git lessons scan"),
        ]
      : []),
  ];
}
