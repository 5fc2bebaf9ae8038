// Draws the header, and the view that the address names.

import { address, addressWith, go, link } from "./address.js";
import { catchesView, repeatsView } from "./catches.js";
import { byId, commitName, day, element, number } from "./dom.js";
import { figures, lessonNamed } from "./figures.js";
import { guardsView } from "./guards.js";
import { drawLessons, setUpLessons } from "./list.js";
import { mapView } from "./map.js";

/** Each is filled when it is first shown. The lessons' frame is in the page already. */
const VIEWS = [
  { view: "lessons", name: "Lessons", size: figures.lessons.length },
  { view: "guards", name: "Guards", size: figures.guards.lessons.length, fill: guardsView },
  { view: "caught", name: "Caught", size: figures.caught.length, fill: catchesView },
  { view: "repeats", name: "Broken again", size: figures.broken_again.length, fill: repeatsView },
  { view: "map", name: "Map", fill: mapView },
].map((it) => {
  const size = it.size ? [" ", element("small", "", number(it.size))] : [];
  return { ...it, tab: link("", "", it.name, ...size) };
});

const pageTitle = `Lessons of ${figures.repository}`;

function drawHeader() {
  const { head, branch, has_uncommitted_changes } = figures.code;
  byId("title").textContent = pageTitle;
  byId("origin").append(
    ...(branch ? [element("b", "", branch), " at "] : ["At "]),
    ...(head ? [...commitName(head), ` (${day(head.time)})`] : ["no commit yet"]),
    has_uncommitted_changes ? ", with uncommitted changes" : "",
  );
  byId("views").append(...VIEWS.map(({ tab }) => tab));
  const ledger = figures.ledger.slice(0, 8);
  byId("made").textContent = `Made on ${day(figures.generated)}, from the ledger at ${ledger}.`;
}

function draw() {
  const at = address();
  for (const { view, fill, tab } of VIEWS) {
    const section = byId(`${view}-view`);
    section.hidden = view !== at.view;
    tab.href = addressWith({ view, lesson: "" });
    tab.ariaCurrent = section.hidden ? null : "page";
    if (fill && !section.hidden && !section.hasChildNodes()) section.append(...fill());
  }
  drawLessons(at);
  document.title = [lessonNamed(at.lesson)?.title, pageTitle].filter(Boolean).join(" · ");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.target === byId("q") || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape" && address().lesson) go({ lesson: "" });
  if (event.key === "/") {
    event.preventDefault();
    if (!byId("q").checkVisibility()) go({ view: "lessons", lesson: "" });
    byId("q").focus();
  }
}

drawHeader();
setUpLessons();
draw();
addEventListener("hashchange", draw);
addEventListener("keydown", onKey);
