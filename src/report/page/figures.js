// The figures that the page carries: those of `git lessons report --json`, and the bodies as HTML.

/**
 * @typedef {{result: "pass" | "fail", time: string, author: string}} Run
 * @typedef {{commit: string, time: string, subject: string}} Commit
 * @typedef {{language?: string, pattern?: unknown, rule?: unknown, regex?: string, in?: string[],
 *   bad?: string[], good?: string[]}} Forbid
 * @typedef {{names?: string[], quotes?: string[], forbid?: Forbid[], commands?: string[],
 *   bug?: {path: string, was: string, now: string}[], acknowledge?: boolean, severity?: string,
 *   together?: {when: string[], then: string[]}[],
 *   proposed?: {files?: string[], check?: {run: string}}}} GuardKeys
 * @typedef {GuardKeys & {id: string, type: string, title: string, body: string, symptom?: string,
 *   fix?: string, files?: string[], paths?: string[], errors?: string[], tags?: string[],
 *   triggers?: string[], check?: {run: string, expect?: string}, ttl_days?: number,
 *   allow?: string[], skip_branches?: string[], applies_to?: string[], source?: string,
 *   catches?: string[], supersedes?: string[], related?: string[],
 *   retired?: {reason?: string, by?: string}, unread: (keyof GuardKeys)[], state: string,
 *   reason: string, hint: string | null, changed_count: number, changed: string[],
 *   run_count: number, runs: Run[]}} Lesson
 * @typedef {{path: string, files: number, governed: number, lessons: number,
 *   changes: number}} Place
 * @typedef {"failing" | "unproven" | "mended" | "passed_on_retry" | "not_landed" |
 *   "untraced"} Outcome
 * @typedef {{lesson: string, time: string, author: string, failures: number, outcome: Outcome,
 *   passes_with_bug: boolean, mended: string | null, landed_in: Commit | null,
 *   mended_in: Commit | null}} Catch
 * @typedef {{path: string, line: number | null, message: string, excerpt?: string}} Finding
 * @typedef {{id: string, fault: string | null, matches: {count: number, first: Finding[]} | null,
 *   would_have_stopped: {count: number, first: Commit[]} | null}} Guarded
 * @typedef {{commits: number, commits_stopped: number, seconds: number, is_out_of_time: boolean,
 *   is_cut: boolean, unchecked: {count: number, first: Finding[]}, lessons: Guarded[]}} Guards
 * @typedef {{id: string, command: number, edit: number, push: number, ci: number,
 *   last: string}} Repeated
 * @typedef {{sessions: number, failed_share: number | null, checked_share: number | null,
 *   recurring_per_100_sessions: number | null}} Rates
 * @typedef {{repository: string, ledger: string, generated: string, states: Record<string, number>,
 *   code: {head: Commit | null, branch: string | null, has_uncommitted_changes: boolean},
 *   lessons: Lesson[], bodies: Record<string, string>, caught: Catch[], guards: Guards,
 *   broken_again: Repeated[], rates: {date: string, before: Rates, after: Rates} | null,
 *   map: {commits: number, folders: Place[], root_files: Place[]}}} Figures
 */

/** @type {Figures} */
export const figures = JSON.parse(document.getElementById("figures")?.textContent ?? "");

/** What each state means. Those that need attention come first. */
export const STATES = {
  failing: "its check fails",
  stale: "its code has changed",
  expired: "its proof is too old",
  orphaned: "its code is gone",
  unverified: "never passed",
  pending: "waits for a merge",
  proven: "passes on this code",
  advice: "no check to run",
  retired: "no longer in force",
};

const lessonsById = new Map(figures.lessons.map((lesson) => [lesson.id.toLowerCase(), lesson]));

/** Ids are the same in any letter case.
 * @param {string} id */
export const lessonNamed = (id) => lessonsById.get(id.toLowerCase());

/** A lesson's guards and what it proposes, without the keys that hold something else.
 * @param {Lesson} lesson @returns {GuardKeys} */
export const guardsOf = (lesson) => ({
  ...lesson,
  ...Object.fromEntries(lesson.unread.map((key) => [key, undefined])),
});
