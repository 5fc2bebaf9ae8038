// All that the reader has chosen is in the address, as in `#state=stale&lesson=owner-scope` or
// `#map`. The page is drawn from that alone, so Back, reload and a copied link all keep it.

import { element, prose } from "./dom.js";
import { lessonNamed } from "./figures.js";

/** @typedef {{view: string, q: string, state: string, type: string, tag: string,
 *   lesson: string}} Address */

export const NO_FILTERS = { q: "", state: "", type: "", tag: "" };
const VIEWS_BESIDE_LESSONS = ["guards", "caught", "repeats", "map"];

/** @returns {Address} */
export function address() {
  const keys = new URLSearchParams(location.hash.slice(1));
  /** @param {string} key */
  const get = (key) => keys.get(key) ?? "";
  return {
    view: VIEWS_BESIDE_LESSONS.find((view) => keys.has(view)) ?? "lessons",
    q: get("q"),
    state: get("state"),
    type: get("type"),
    tag: get("tag"),
    lesson: get("lesson"),
  };
}

/** The present address, with `changes`.
 * @param {Partial<Address>} changes */
export function addressWith(changes) {
  const { view, ...chosen } = { ...address(), ...changes };
  const keys = String(new URLSearchParams(Object.entries(chosen).filter(([, value]) => value)));
  return `#${[view === "lessons" && keys ? "" : view, keys].filter(Boolean).join("&")}`;
}

/** Goes there as a link would. The letters of one search make one step for Back.
 * @param {Partial<Address>} changes */
export function go(changes, isTyping = false) {
  const step = isTyping && history.state?.isTyping ? "replaceState" : "pushState";
  history[step]({ isTyping }, "", addressWith(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** @param {string} href @param {string} className @param {import("./dom.js").Content[]} content */
export function link(href, className, ...content) {
  return Object.assign(element("a", className, ...content), { href });
}

/** A link to a lesson, by its title.
 * @param {string} id */
export function linkTo(id) {
  const title = element("bdi", "", ...prose(lessonNamed(id)?.title ?? id));
  return link(`#${new URLSearchParams({ lesson: id })}`, "", title);
}
