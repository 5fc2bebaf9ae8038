// The pieces that every view is made of. They set text only as text.

/** @import { Commit } from "./figures.js" */
/** @typedef {Node | string} Content */

/** Rows are drawn this many at a time, so that 10,000 cost no more than 50. */
const PAGE = 50;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} time */
export const day = (time) => time.slice(0, 10);
/** @param {number} n */
export const number = (n) => n.toLocaleString("en");
/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} tag @param {string} className @param {Content[]} content */
export function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

/** @param {Content[]} content */
export const note = (...content) => element("p", "quiet", ...content);

/** @param {string} className @param {() => void} act @param {Content[]} content */
export function button(className, act, ...content) {
  const made = element("button", className, ...content);
  made.addEventListener("click", act);
  return made;
}

/** Code that may wrap after a path's or a name's separators.
 * @param {string} text */
export function code(text) {
  const parts = text.split(/(?<=[/#_.(]|::)/).flatMap((part) => [part, element("wbr", "")]);
  return element("code", "", ...parts);
}

/** @param {string} text */
export const codeBlock = (text, className = "") => element("pre", className, code(text.trimEnd()));

/** An author's address, without what GitHub adds to a private one.
 * @param {string} email */
export const person = (email) => email.replace(/^\d+\+(.+)@users\.noreply\.github\.com$/, "$1");

/** A sentence, with what is between backticks as code.
 * @param {string} text @returns {Content[]} */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? code(part) : part));

/** @param {Commit} commit @returns {Content[]} */
export function commitName({ commit, subject }) {
  const hash = element("code", "", commit.slice(0, 8));
  hash.title = commit;
  return [hash, " ", element("bdi", "", subject)];
}

/** A command to type, with a button that copies it.
 * @param {string} text */
export function command(text) {
  const shown = element("code", "", text);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      copier.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(shown);
    }
  };
  const copier = button("", copy, "Copy");
  return element("div", "command", shown, copier);
}

/** A `<details>` whose content is made when it is first opened.
 * @param {HTMLElement} summary @param {() => Content[]} content */
export function disclosure(summary, content) {
  const details = element("details", "", summary);
  details.addEventListener("toggle", () => details.append(...content()), { once: true });
  return details;
}

/** A list that says how many rows it holds back, and shows them when asked.
 * @template T @param {T[]} items @param {(item: T) => HTMLElement} row */
export function paged(items, row, firstPage = PAGE) {
  const rows = element("div", "rows");
  /** @param {number} most */
  const extend = (most) => {
    const added = items.slice(rows.childElementCount, rows.childElementCount + most).map(row);
    rows.append(...added);
    const left = items.length - rows.childElementCount;
    more.textContent = `Show more (${number(left)} not shown)`;
    more.hidden = left === 0;
    return added[0];
  };
  const more = button("more", () => {
    const first = extend(PAGE);
    (first?.querySelector("a") ?? first)?.focus();
  });
  extend(firstPage);
  return element("div", "", rows, more);
}

/** The part of a list that the page carries, and where to find the rest.
 * @param {Content[][]} items @param {number} all @param {string} lister */
export function excerpt(items, all, lister) {
  const list = element("ul", "plain", ...items.map((item) => element("li", "", ...item)));
  const rest = `and ${number(all - items.length)} more, which \`${lister}\` lists`;
  if (all > items.length) list.append(element("li", "quiet", ...prose(rest)));
  return list;
}

/** Named values, without the empty ones.
 * @param {[string, Content[]][]} rows */
export function facts(rows) {
  const filled = rows.filter(([, content]) => content.length > 0);
  const pairs = filled.map(([name, content]) => [
    element("dt", "", name),
    element("dd", "", ...content),
  ]);
  return element("dl", "", ...pairs.flat());
}

/** Large figures, side by side.
 * @param {[number, string, string][]} all Each figure, its label and its class. */
export function tiles(all) {
  const made = all.map(([figure, label, className]) =>
    element("div", "tile", element("b", figure ? className : "quiet", number(figure)), " ", label),
  );
  return element("div", "tiles", ...made);
}
