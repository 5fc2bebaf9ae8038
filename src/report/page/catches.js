// What checks caught, and which lessons were broken again.

/** @import { Content } from "./dom.js" */
/** @import { Catch, Outcome, Rates, Repeated } from "./figures.js" */
import { linkTo } from "./address.js";
import { commitName, count, day, element, note, number, paged, person, tiles } from "./dom.js";
import { figures } from "./figures.js";

const branch = figures.code.branch ?? "this history";

/** Each outcome's label, its class, and what it means.
 * @type {Record<Outcome, [string, string, string]>} */
const OUTCOMES = {
  failing: ["still failing", "bad", "That is the code here now."],
  unproven: ["not proven since", "warn", "The code has changed since, and has not passed."],
  not_landed: ["not landed", "good", `The code that failed is not in ${branch}.`],
  mended: ["mended", "good", "Later code passes."],
  passed_on_retry: ["passed on retry", "warn", "The same code passed when it was run again."],
  untraced: [
    "not traced",
    "quiet",
    "It is older than the history read, or the lesson has changed.",
  ],
};

/** @param {Catch} found @returns {Content[]} */
export function catchStory(found) {
  const { author, failures, outcome, passes_with_bug, landed_in, mended_in } = found;
  const what = passes_with_bug ? "Passed with its bug put back" : "Failed";
  const times = failures > 1 ? ` ${number(failures)} times, first` : "";
  return [
    element("div", "", `${what}${times} for ${person(author)}. ${OUTCOMES[outcome][2]}`),
    ...(landed_in ? [element("div", "", "Came with ", ...commitName(landed_in))] : []),
    ...(mended_in ? [element("div", "", "Mended by ", ...commitName(mended_in))] : []),
  ];
}

/** @param {Catch} found */
export function outcomeLabel({ outcome }) {
  const [label, className] = OUTCOMES[outcome];
  return element("span", `label ${className}`, label);
}

/** @param {Catch} found */
function catchRow(found) {
  const story = element("small", "quiet", ...catchStory(found));
  const middle = element("div", "", linkTo(found.lesson), story);
  return element("div", "event", element("time", "", day(found.time)), middle, outcomeLabel(found));
}

export function catchesView() {
  const { caught } = figures;
  if (caught.length === 0) return [element("h2", "", "No check has failed yet")];
  const byOutcome = Map.groupBy(caught, (found) => String(found.outcome));
  const outcomes = Object.entries(OUTCOMES).filter(([outcome]) => byOutcome.has(outcome));
  return [
    element("h2", "", `Checks caught ${count(caught.length, "failure")}`),
    tiles(outcomes.map(([it, [label, style]]) => [byOutcome.get(it)?.length ?? 0, label, style])),
    note("Newest first. What became of each is read from the history of the code."),
    paged(caught, catchRow),
  ];
}

/** @param {Repeated} repeated */
export function whereCaught({ command, edit, push, ci }) {
  const places = [
    command && `${command} at a command`,
    edit && `${edit} at an edit`,
    push && `${push} at a push`,
    ci && `${ci} in CI`,
  ];
  return places.filter(Boolean).join(", ");
}

/** @param {Repeated} repeated */
function repeatRow(repeated) {
  const { id, command, edit, push, ci, last } = repeated;
  const where = element("small", "quiet", `${whereCaught(repeated)}; last on ${day(last)}`);
  const times = element("b", "", count(command + edit + push + ci, "time"));
  return element("div", "event", times, element("div", "", linkTo(id), where));
}

function journalRates() {
  if (!figures.rates) return [];
  const { date, before, after } = figures.rates;
  /** @type {[string, keyof Rates, number, string][]} */
  const measures = [
    ["Sessions", "sessions", 1, ""],
    ["Commands that failed", "failed_share", 100, "%"],
    ["Recurring errors per 100 sessions", "recurring_per_100_sessions", 1, ""],
    ["Edits that were checked", "checked_share", 100, "%"],
  ];
  const rows = measures.map(([name, key, scale, unit]) => {
    const cells = [before[key], after[key]].map((rate) =>
      element("td", "", rate === null ? "too few" : `${Math.round(rate * scale)}${unit}`),
    );
    return element("tr", "", element("th", "", name), ...cells);
  });
  const columns = ["", "Before", "Since"].map((name) => element("th", "", name));
  return [
    element("h3", "", `This clone's journal, before ${day(date)} and since`),
    element("table", "", element("tr", "", ...columns), ...rows),
    note("A difference does not show a cause: tasks and models change too."),
  ];
}

export function repeatsView() {
  const repeats = figures.broken_again;
  const headline = repeats.length
    ? `${count(repeats.length, "lesson")} had to stop the same mistake again`
    : "No lesson is known to have been broken since it was recorded";
  return [
    element("h2", "", headline),
    note("Commands, edits and pushes are counted in this clone only; CI, for the whole team."),
    paged(repeats, repeatRow),
    ...journalRates(),
  ];
}
