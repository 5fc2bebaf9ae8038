// The lessons: how they stand, the filters, the list, and the one that is open.

/** @import { Address } from "./address.js" */
/** @import { Lesson } from "./figures.js" */
import { address, addressWith, go, link, NO_FILTERS } from "./address.js";
import { button, byId, code, count, element, note, number, paged, prose } from "./dom.js";
import { figures, lessonNamed, STATES } from "./figures.js";
import { isGuarded } from "./guards.js";
import { commandFor, lessonInFull, stateLabel } from "./lesson.js";

const FIELDS = /** @type {const} */ (["q", "type", "tag"]);

const order = Object.keys(STATES);
/** Within a state, those that are enforced come first.
 * @param {Lesson} lesson */
const rank = (lesson) => 2 * order.indexOf(lesson.state) + Number(!isGuarded(lesson));
const lessons = figures.lessons.toSorted((a, b) => rank(a) - rank(b));

/** @param {unknown} value @returns {string[]} */
function textsIn(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(textsIn) : [];
}

/** All that each lesson's file says, without what the report has added. */
const searchable = lessons.map(({ unread, state, reason, hint, changed, runs, ...written }) =>
  textsIn(written).join("\n").toLowerCase(),
);

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @param {Address} at */
const chosenStates = ({ state }) => state.split(" ").filter(Boolean);

/** @param {Address} at */
function matching(at) {
  const [terms, states] = [at.q.toLowerCase().split(/\s+/), chosenStates(at)];
  return lessons.filter(
    (lesson, index) =>
      (states.length === 0 || states.includes(lesson.state)) &&
      (!at.type || lesson.type === at.type) &&
      (!at.tag || lesson.tags?.includes(at.tag)) &&
      terms.every((term) => searchable[index]?.includes(term)),
  );
}

/** @param {Lesson} lesson */
function lessonRow(lesson) {
  const next = commandFor(lesson);
  const about = ` · ${lesson.type}${isGuarded(lesson) ? " · guarded" : ""}`;
  const name = element(
    "span",
    "",
    element("bdi", "", ...prose(lesson.title)),
    element("small", "quiet", code(lesson.id), about),
    ...(next ? [element("small", "next", element("code", "", next))] : []),
  );
  const row = link(addressWith({ lesson: lesson.id }), "lesson", stateLabel(lesson), name);
  row.dataset.id = lesson.id;
  return row;
}

function headline() {
  const waiting = lessons.filter((lesson) => lesson.hint).length;
  const all = count(lessons.length, "lesson");
  if (waiting) return `${number(waiting)} of ${all} ${waiting === 1 ? "needs" : "need"} attention`;
  return lessons.length ? `${all}, and none needs attention` : "No lessons yet";
}

/** @param {string} state */
function toggle(state) {
  const chosen = new Set(chosenStates(address()));
  if (!chosen.delete(state)) chosen.add(state);
  go({ state: [...chosen].join(" ") });
}

export function setUpLessons() {
  byId("headline").textContent = headline();
  for (const [state, meaning] of Object.entries(STATES)) {
    const many = figures.states[state];
    if (!many) continue;
    const share = element("span", state);
    share.style.flexGrow = `${many}`;
    byId("shares").append(share);
    const label = [
      element("b", state, number(many)),
      ` ${state}`,
      element("small", "quiet", meaning),
    ];
    const tile = button("tile", () => toggle(state), ...label);
    tile.dataset.state = state;
    byId("states").append(tile);
  }
  const choices = {
    type: lessons.map((lesson) => lesson.type),
    tag: lessons.flatMap((lesson) => lesson.tags ?? []),
  };
  for (const [id, values] of Object.entries(choices)) {
    for (const value of [...new Set(values)].sort()) byId(id).append(new Option(value, value));
  }
  for (const id of FIELDS) {
    byId(id).addEventListener("input", () => go({ [id]: field(id).value }, id === "q"));
  }
  byId("clear").addEventListener("click", () => {
    go(NO_FILTERS);
    byId("q").focus();
  });
}

/** The filters and the lesson that are drawn. Leaving them be keeps the focus and the scroll. */
const drawn = { filters: "", lesson: "" };

/** @param {Address} at */
function drawList(at) {
  const filters = JSON.stringify([at.q, at.state, at.type, at.tag]);
  if (filters === drawn.filters) return;
  drawn.filters = filters;
  for (const id of FIELDS) if (field(id).value !== at[id]) field(id).value = at[id];
  for (const tile of byId("states").querySelectorAll("button")) {
    tile.ariaPressed = String(chosenStates(at).includes(tile.dataset.state ?? ""));
  }
  const found = matching(at);
  byId("count").textContent = `${number(found.length)} of ${count(lessons.length, "lesson")}`;
  byId("clear").hidden = !(at.q || at.state || at.type || at.tag);
  const nothing = lessons.length
    ? "No lesson matches these filters."
    : "Make the first from a fix, with `git lessons record --from-commit HEAD`.";
  byId("list").replaceChildren(
    found.length ? paged(found, lessonRow) : element("p", "empty", ...prose(nothing)),
  );
}

/** @param {Address} at */
function drawOpenLesson(at) {
  const [pane, lesson] = [byId("lesson"), lessonNamed(at.lesson)];
  const rows = [...byId("list").querySelectorAll("a")];
  for (const row of rows) row.ariaCurrent = row.dataset.id === lesson?.id ? "true" : null;
  if (at.lesson === drawn.lesson) return;
  const closed = lessonNamed(drawn.lesson);
  drawn.lesson = at.lesson;
  pane.hidden = !at.lesson;
  if (!at.lesson) return rows.find((row) => row.dataset.id === closed?.id)?.focus();
  pane.replaceChildren(
    button("link close", () => go({ lesson: "" }), "← Back to the list"),
    ...(lesson ? lessonInFull(lesson) : [note("This report has no lesson ", code(at.lesson), ".")]),
  );
  pane.scrollTop = 0;
  pane.focus({ preventScroll: true });
  pane.scrollIntoView({ block: "nearest" });
}

/** @param {Address} at */
export function drawLessons(at) {
  drawList(at);
  drawOpenLesson(at);
}
