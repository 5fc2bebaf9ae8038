// One lesson in full: what to do about it, what it says, and how it is enforced.

/** @import { Content } from "./dom.js" */
/** @import { Lesson } from "./figures.js" */
import { linkTo } from "./address.js";
import { catchStory, outcomeLabel, whereCaught } from "./catches.js";
import {
  capitalized,
  code,
  codeBlock,
  command,
  count,
  day,
  element,
  excerpt,
  facts,
  note,
  paged,
  person,
  prose,
} from "./dom.js";
import { figures, guardsOf } from "./figures.js";
import { foundFacts, guardFacts } from "./guards.js";

const FIRST_CATCHES = 5;

const gatesOf = Map.groupBy(
  figures.lessons.flatMap((gate) => (gate.catches ?? []).map((defect) => ({ defect, gate }))),
  ({ defect }) => defect.toLowerCase(),
);

/** The command that a lesson which needs attention waits for. A file's name in the hint may look
 * like one too, so nothing is taken that a shell would read as more than words.
 * @param {Lesson} lesson */
export const commandFor = ({ hint }) => hint?.match(/`(git lessons [\p{L}\p{N} _./…-]+)`/u)?.[1];

/** @param {Lesson} lesson */
export const stateLabel = ({ state }) => element("span", `label ${state}`, state);

/** @param {string | undefined} text */
const sentences = (text) => (text ? [element("div", "lines", ...prose(text))] : []);
/** @param {string[] | undefined} texts */
const codeList = (texts) => texts?.map(code) ?? [];
/** @param {string | undefined} text */
const script = (text) => (text ? [codeBlock(text)] : []);
/** @param {string[] | undefined} ids */
const links = (ids) => ids?.map((id) => element("div", "", linkTo(id))) ?? [];

/** @param {Lesson} lesson */
function standing(lesson) {
  const { state, reason, hint } = lesson;
  const box = element("div", `standing ${state}`);
  box.append(element("p", "", stateLabel(lesson), " ", ...prose(`${capitalized(reason)}.`)));
  const next = commandFor(lesson);
  if (hint && next) {
    const [before = "", after = ""] = capitalized(hint).split(`\`${next}\``);
    const rest = after.replace(/^[.,;] ?/, "");
    box.append(element("p", "", ...prose(before)), command(next));
    if (rest) box.append(element("p", "", ...prose(rest)));
  }
  return box;
}

/** @param {Lesson} lesson */
function renderedBody({ id, body }) {
  if (!body.trim()) return [];
  // The one place where markup is set. `markdown.rs` has escaped all that the author wrote.
  return [Object.assign(element("div", "markdown"), { innerHTML: figures.bodies[id] })];
}

/** @param {Lesson} lesson @returns {Content[]} */
function runMarks({ runs, run_count }) {
  const last = runs.at(-1);
  if (!last) return [];
  const marks = runs.map(({ result, time, author }) => {
    const mark = element("span", result, result === "pass" ? "●" : "✕");
    return Object.assign(mark, { title: `${result}, ${day(time)}, ${author}`, role: "img" });
  });
  const shown = run_count > runs.length ? `The latest ${runs.length} of ` : "";
  const latest = `The last was a ${last.result} on ${day(last.time)}, by ${person(last.author)}.`;
  return [element("div", "runs", ...marks), note(`${shown}${count(run_count, "run")}. ${latest}`)];
}

/** @param {Lesson} lesson */
function failures({ id }) {
  const caught = figures.caught.filter((found) => found.lesson === id);
  /** @param {import("./figures.js").Catch} it */
  const row = (it) =>
    element(
      "div",
      "",
      `${day(it.time)} `,
      outcomeLabel(it),
      element("small", "", ...catchStory(it)),
    );
  return caught.length ? [paged(caught, row, FIRST_CATCHES)] : [];
}

/** @param {string} title @param {[string, Content[]][]} rows */
function group(title, rows) {
  const list = facts(rows);
  return list.childElementCount ? [element("h3", "", title), list] : [];
}

/** @param {Lesson} lesson @returns {Content[]} */
export function lessonInFull(lesson) {
  const { id, check, changed, retired, ttl_days } = lesson;
  const { proposed } = guardsOf(lesson);
  const repeated = figures.broken_again.find((it) => it.id === id);
  const changes = changed.map((name) => [code(name)]);
  const unread = lesson.unread.map((key) => code(`${key}: ${JSON.stringify(lesson[key])}`));
  return [
    element("h2", "", element("bdi", "", ...prose(lesson.title))),
    note(code(id), ` · ${[lesson.type, ...(lesson.tags ?? [])].join(" · ")}`),
    standing(lesson),
    facts([
      [
        "Changed",
        changes.length ? [excerpt(changes, lesson.changed_count, "git lessons drift --json")] : [],
      ],
      ["Avoid", sentences(retired?.reason)],
      ["Replaced by", links(retired?.by ? [retired.by] : [])],
      ["Symptom", sentences(lesson.symptom)],
      ["Fix", sentences(lesson.fix)],
      ["Why", renderedBody(lesson)],
      ["Broken again", repeated ? [whereCaught(repeated)] : []],
    ]),
    ...group("Proof", [
      ["Governs", codeList(lesson.files)],
      ["Check", script(check?.run)],
      ["Must print", script(check?.expect)],
      ["A proof lasts", ttl_days ? [count(ttl_days, "day")] : []],
      ["Runs", runMarks(lesson)],
      ["Failures", failures(lesson)],
    ]),
    ...group("Proposed", [
      ["Would govern", codeList(proposed?.files)],
      ["Check", script(proposed?.check?.run)],
      ["To accept", proposed ? [command(`git lessons update ${id} --promote`)] : []],
    ]),
    ...group("Guards", [...guardFacts(lesson), ...foundFacts(id)]),
    ...group("Exempt", [
      ["Files", codeList(lesson.allow)],
      ["Branches", codeList(lesson.skip_branches)],
    ]),
    ...group("Briefed for", [
      ["Tasks", lesson.triggers?.flatMap(sentences) ?? []],
      ["Paths", codeList(lesson.paths)],
      ["Errors", lesson.errors?.flatMap(script) ?? []],
      ["Stacks", codeList(lesson.applies_to)],
    ]),
    ...group("See also", [
      ["Catches", links(lesson.catches)],
      ["Caught by", links(gatesOf.get(id.toLowerCase())?.map(({ gate }) => gate.id))],
      ["Supersedes", links(lesson.supersedes)],
      ["Related", links(lesson.related)],
      ["Source", sentences(lesson.source)],
      ["Other keys", unread],
    ]),
  ];
}
