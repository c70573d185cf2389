// Page through the memories, read one with its links and versions, add and forget.

import { get, session } from "./api.js";
import { address, arrows, byline, day, el, fill, load, name, state, toast, words } from "./dom.js";
import { addButton, fields, forgetButton, reference, section, source } from "./memory.js";
import { welcome } from "./recall.js";

const FILTERS = { kind: "Kind", author: "Author", tags: "Tag" };

export async function browse(query) {
  if (!session.status.memories) return welcome();
  const filter = Object.fromEntries(Object.keys(FILTERS).map((field) => [field, query[field]]));
  const list = el("ol.hits", { "aria-label": "Memories", onkeydown: arrows(".row") });
  const more = el("button.more", { onclick: () => extend().catch((error) => toast(error.message)) }, "Show more");
  const reader = el(".reader");
  let cursor;

  function open(id) {
    history.replaceState(null, "", address("browse", { ...filter, id }));
    for (const row of list.querySelectorAll(".row")) row.ariaCurrent = row.dataset.id === id ? "true" : null;
    load(reader, () => article(id, filter));
  }

  async function extend() {
    more.hidden = true;
    const page = await get("memories", { ...filter, cursor, preview: 160 });
    for (const memory of page.memories) {
      const gist = memory.thread && memory.title ? `${memory.title.slice(0, 24)}: ${memory.text}` : name(memory); // turns share a title
      const what = el("span.what", {}, el("strong", { dir: "auto" }, gist), el("small", {}, byline(memory) || memory.id));
      list.append(el("li", {}, el("button.row", { "data-id": memory.id, onclick: () => open(memory.id) }, what)));
    }
    cursor = page.next;
    more.hidden = !cursor;
    return page.memories;
  }

  const id = (await extend(), query.id ?? list.querySelector(".row")?.dataset.id);
  if (id) open(id);
  else fill(reader, state("No memory matches", "Filters match whole values.", el("a.button", { href: "#browse" }, "Clear the filters")));
  return el(".split.reversed", {}, el("aside", {}, filters(filter), list, more), reader);
}

function filters(filter) {
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = address("browse", Object.fromEntries(new FormData(event.target)));
  };
  const input = ([field, label]) => el("input", { name: field, value: filter[field], placeholder: label, "aria-label": label });
  return el("form.filters", { onsubmit }, Object.entries(FILTERS).map(input), el("button", {}, "Filter"), addButton());
}

async function article(id, filter) {
  const [{ memories: [memory] }, { links, next }] = await Promise.all([get("memories", { id }), get("links", { id })]);
  if (!memory) return state("No such memory", `“${id}” is absent, forgotten or hidden.`);
  const { versions } = memory.version > 1 ? await get("history", { id, cursor: Math.max(0, memory.version - 21) }) : { versions: [] };
  const ends = [...new Set(links.flatMap((link) => [link.source, link.target]))];
  const { memories } = ends.length ? await get("memories", { id: ends, preview: 120, limit: 100 }) : { memories: [] };
  const end = (other) => {
    const found = memories.find((candidate) => candidate.id === other);
    return other === id ? el("span.muted", {}, "This") : found ? reference(other, name(found)) : `${other} (missing)`;
  };
  const looks = new Map([["supersedes", "stale"], ["contradicts", "contested"]]);
  const stated = links.map((link) =>
    el("li", {}, end(link.source), el(`span.badge.${looks.get(link.relation) ?? ""}`, {}, words(link.relation)), end(link.target)),
  );
  const earlier = versions.filter(({ version }) => version < memory.version).reverse().map((old) =>
    el("details", {}, el("summary", {}, `Version ${old.version}, ${day(old.at ?? old.recorded_at)}`), source(old.text)),
  );
  const cue = el("a.button", { href: address("recall", { cue: name(memory) }) }, "Recall from this");
  return el(
    "article",
    {},
    el("h2", { dir: "auto" }, memory.title ?? memory.id),
    el("p.muted", {}, byline(memory)),
    source(memory.text),
    links.length > 0 && section(next ? `The first ${links.length} links` : "Links", el("ul.links", {}, stated)),
    section("Fields", fields(memory)),
    earlier.length > 0 && section("Earlier versions", earlier),
    el(".actions", {}, cue, forgetButton(memory, () => (location.hash = address("browse", filter)))),
  );
}
