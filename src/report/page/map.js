// The map: which folders and files lessons govern, and which change often with none.

/** @import { Place } from "./figures.js" */
import { code, count, disclosure, element, note, number, paged } from "./dom.js";
import { figures } from "./figures.js";

const FIRST_ROWS = 10;

const [whole, ...folders] = figures.map.folders;
const rootFiles = new Set(figures.map.root_files);
/** @param {Place} place */
const parentOf = ({ path }) => path.slice(0, Math.max(0, path.lastIndexOf("/")));
const subfolders = Map.groupBy(folders, parentOf);

/** @param {string} className @param {number} part @param {number} all @param {string} label */
function bar(className, part, all, label) {
  const filled = element("span", `bar ${className}`);
  filled.style.setProperty("--share", `${part && Math.max(3, (100 * part) / all)}%`);
  return element("span", "", filled, label);
}

/** @param {string} tag @param {Place} place @param {string} name */
function placeRow(tag, place, name) {
  const { governed, files, lessons, changes } = place;
  return element(
    tag,
    "place",
    code(rootFiles.has(place) ? name : `${name}/`),
    bar("good", governed, files, `${number(governed)} of ${number(files)}`),
    bar(lessons ? "quiet" : "warn", changes, figures.map.commits, number(changes)),
    element("span", "quiet", lessons ? number(lessons) : ""),
  );
}

/** @param {Place} place */
const wholePathRow = (place) => placeRow("div", place, place.path);

/** @param {Place} folder @returns {HTMLElement} */
function folderRow(folder) {
  const [parts, inner] = [folder.path.split("/"), subfolders.get(folder.path)];
  const row = placeRow(inner ? "summary" : "div", folder, parts.at(-1) ?? "");
  row.style.setProperty("--depth", `${parts.length - 1}`);
  return inner ? disclosure(row, () => [paged(inner, folderRow)]) : row;
}

/** @param {string} id @param {string} title @param {Place[]} places
 * @param {(place: Place) => HTMLElement} row @param {number} [firstPage] */
function placeTable(id, title, places, row, firstPage) {
  if (places.length === 0) return "";
  const columns = ["", "Files governed", "Commits", "Lessons"];
  const heading = element("div", "place heading", ...columns.map((it) => element("span", "", it)));
  const table = element(
    "div",
    "",
    element("h3", "", title),
    heading,
    paged(places, row, firstPage),
  );
  return Object.assign(table, { id });
}

export function mapView() {
  // The outermost folder with no lesson speaks for those inside it.
  const governed = new Set(["", ...folders.filter((it) => it.lessons).map((it) => it.path)]);
  const busiest = [...folders, ...rootFiles]
    .filter((place) => !place.lessons && place.changes > 1 && governed.has(parentOf(place)))
    .sort((a, b) => b.changes - a.changes);
  const atRoot = [...rootFiles].sort((a, b) => b.lessons - a.lessons || b.changes - a.changes);
  const coverage = `${number(whole?.governed ?? 0)} of ${count(whole?.files ?? 0, "file")}`;
  return [
    element("h2", "", `Lessons govern ${coverage}`),
    note(`Commits are counted among the last ${number(figures.map.commits)}, merges aside.`),
    placeTable("folders", "Folders", subfolders.get("") ?? [], folderRow),
    placeTable("ungoverned", "Changing often, with no lesson", busiest, wholePathRow, FIRST_ROWS),
    placeTable("root-files", "Files at the root", atRoot, wholePathRow, FIRST_ROWS),
  ];
}
