"use strict";
const PAGE = 30;
const byId = (id) => document.getElementById(id);
const folded = (text) => text.normalize("NFD").replace(/[\p{M}\p{Cf}]/gu, "").toLowerCase();
const isShare = (name) => /^(CER|confidence)/.test(name);

const entries = JSON.parse(byId("entries").textContent).map((entry, place) => {
  const texts = entry.lines.map(([, runs]) => runs.map(([text]) => text).join(""));
  return { ...entry, place, searched: folded([entry.id, entry.file, entry.written, ...texts].join("\n")) };
});
let listed = [];

// A string among the children becomes a text node, so nothing that a user wrote is parsed.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Shares are shown, and filtered, as whole percentages.
function figure(entry, name) {
  const value = entry.figures[name];
  return value !== null && isShare(name) ? Math.round(100 * value) : value;
}

function card(entry) {
  const figures = Object.keys(entry.figures)
    .filter((name) => entry.figures[name] !== null)
    .map((name) => `${name}: ${figure(entry, name)}${isShare(name) ? "%" : ""}`);
  const place = entry.start ? `${entry.file} at ${entry.start} s` : entry.file;
  const facts = [place, entry.speaker, entry.state, ...figures].filter(Boolean);
  const run = ([text, wrong]) => (wrong && text ? element("mark", { className: "replaced" }, text) : text);
  const lines = entry.lines.flatMap(([name, runs]) => [element("dt", {}, name), element("dd", {}, ...runs.map(run))]);
  const sound = byId(`sound-${entry.place}`);
  return element(
    "li",
    { className: "card" },
    element("h3", {}, entry.id),
    element("p", { className: "soft" }, ...facts.flatMap((fact) => [" · ", element("bdi", {}, fact)]).slice(1)),
    element("dl", { className: "compare" }, ...lines),
    element("p", { className: "phonemic", dir: "rtl", lang: "bm-Nkoo" }, entry.written),
    sound
      ? element("audio", { controls: true, preload: "metadata", src: sound.textContent })
      : element("p", { className: "soft" }, "This page does not hold the row's sound."),
  );
}

function showMore() {
  const rows = byId("rows");
  rows.append(...listed.slice(rows.childElementCount, rows.childElementCount + PAGE).map(card));
  byId("more").hidden = rows.childElementCount === listed.length;
}

function list() {
  const query = folded(byId("find").value.trim());
  const name = byId("sort").value;
  const order = Number(byId("order").value);
  const [least, most] = ["least", "most"].map((id) => byId(id).valueAsNumber);
  const inRange = (value) =>
    value === null ? isNaN(least) && isNaN(most) : !(value < least) && !(value > most);
  const chosen = (entry, id) => !byId(id).value || entry[id] === byId(id).value;
  for (const id of ["least", "most"]) byId(id).disabled = !name;
  listed = entries.filter(
    (entry) =>
      entry.searched.includes(query) &&
      chosen(entry, "speaker") &&
      chosen(entry, "state") &&
      (!name || inRange(figure(entry, name))),
  );
  const rank = (entry) => (name ? entry.figures[name] : -entry.place);
  listed.sort((a, b) => (rank(a) === null) - (rank(b) === null) || order * (rank(a) - rank(b)));
  byId("count").textContent = `${listed.length} of ${entries.length} rows`;
  byId("rows").replaceChildren();
  showMore();
}

for (const id of ["speaker", "state"]) {
  const names = [...new Set(entries.map((entry) => entry[id]))].filter(Boolean).sort();
  byId(id).append(new Option("all", ""));
  for (const name of names) byId(id).append(new Option(name, name));
}
if (document.title === "Comparison") byId("sort").append(new Option("size of the change", ""));
for (const name of Object.keys(entries[0]?.figures ?? {})) {
  byId("sort").append(new Option(isShare(name) ? `${name}, %` : name, name));
}
// A range belongs to the figure that it was typed for.
byId("sort").addEventListener("change", () => (byId("least").value = byId("most").value = ""));
for (const control of byId("controls").querySelectorAll("input, select")) {
  control.addEventListener(control.matches("select") ? "change" : "input", list);
}
byId("more").addEventListener("click", showMore);
byId("rows").addEventListener(
  "play",
  (event) => document.querySelectorAll("audio").forEach((other) => other === event.target || other.pause()),
  true,
);
list();
