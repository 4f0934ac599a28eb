// The list of cases, of which only the visible rows exist, and the view of the chosen one.

const byId = id => document.getElementById(id);
const [head, ...values] = JSON.parse(byId("data").textContent);
const ROW = 44, STEPS_AT_ONCE = 500;
const ORDER = ["invalid", "failed", "known_failure", "not_run", "skipped", "passed"];
const word = outcome => (outcome === "passed" ? head.good : outcome.replace("_", " "));

/** Within a list or a map, a string is the index of another value. */
function unpacked(packed) {
  if (typeof packed !== "string") return packed;
  const value = values[packed];
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(unpacked);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, unpacked(part)]));
}

function entryOf(index) {
  const [id, outcome, tags, { file }] = ["id", "outcome", "tags", "place"].map(key => unpacked(values[index][key]));
  const name = id.slice(file.length).replace(/^::/, "").trim() || file;
  return { id, outcome, name, file, tags: tags.map(tag => tag.toLowerCase()), text: id.toLowerCase(), read: () => unpacked(index) };
}

const entries = head.cases.map(entryOf).sort((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome));
if (head.errors) {
  const faults = { id: "Errors outside any case", outcome: "invalid", tags: [], steps: [], explanation: head.errors };
  entries.unshift({ ...faults, name: faults.id, file: "", text: head.errors.toLowerCase(), read: () => faults });
}
const allTags = new Set(entries.flatMap(entry => entry.tags));
const linkTo = id => `#${encodeURIComponent(id)}`;
let listed = entries, chosen = 0;

const placeText = ({ file, line, column }) => `${file}:${line}:${column}`;

function stepRow(step, number, traffic) {
  const message = ([time, isCall, text]) => html("div", { class: isCall ? "message" : "message event" },
    [time, isCall ? "call" : "event", text].map(part => html("span", {}, part)));
  const places = step.place && [step.place, ...step.included_from ?? []].map(placeText).join(", included from ");
  return html("tr", { id: `step-${number}`, tabindex: -1, class: step.outcome === "failed" ? "wrong" : "" },
    html("td", { class: "narrow dim" }, number && `${number}`),
    html("td", { class: `narrow ${step.outcome ?? ""}` }, step.outcome),
    html("td", { class: "step" }, step.text, [step.note, places].map(text => text && html("div", { class: "dim" }, text))),
    html("td", {}, traffic?.omitted && html("div", { class: "dim" }, `(${traffic.omitted} other events and calls left out)`),
      traffic?.messages.map(message), step.log && html("div", { class: "log" }, step.log.join("\n"))));
}

/** The table, and a function that brings a step into view. A long case gets its rows as they are asked for. */
function stepTable({ steps, trace, log }) {
  const all = [{ text: "(registration)", log }, ...steps], body = html("tbody", {}), more = html("button", {}, "Show more steps");
  const extend = count => {
    for (let at = body.rows.length; at < Math.min(count, all.length); at++) body.append(stepRow(all[at], at, trace?.traffic[at]));
    more.hidden = body.rows.length === all.length;
  };
  more.onclick = () => extend(body.rows.length + STEPS_AT_ONCE);
  extend(STEPS_AT_ONCE);
  const titles = html("tr", {}, ["#", "Outcome", "Step", "Events and calls"].map(title => html("th", { scope: "col" }, title)));
  const showStep = number => {
    extend(number + 1);
    body.rows[number].focus();
  };
  return [[html("table", { class: "steps" }, html("thead", {}, titles), body), more], showStep];
}

function explorationView({ runs, seed, moves, never_possible: never }) {
  const row = ({ name, count }) => html("tr", {}, html("td", { class: "narrow" }, `${count}`), html("td", {}, name));
  return [
    html("h3", {}, "Exploration"),
    html("p", {}, `Runs: ${runs}. Seed: ${seed}.`),
    never.length && html("p", { class: "skipped" }, `Never could happen: ${never.join(", ")}`),
    html("table", {}, moves.map(row)),
  ];
}

function showCase() {
  const view = byId("case"), record = listed[chosen]?.read();
  view.replaceChildren();
  view.scrollTop = 0;
  if (!record) return view.append(html("p", { class: "dim" }, "No case matches."));
  const [table, showStep] = stepTable(record);
  const comparison = head.figures.find(({ cases }) => cases.some(it => it.id === record.id));
  const facts = [record.place && placeText(record.place), record.tags.join(", "), record.skip_reason, record.known_failure];
  filled(view, {}, [
    html("h2", {}, html("span", { class: record.outcome }, word(record.outcome)), " ", listed[chosen].name),
    html("p", { class: "dim" }, facts.filter(Boolean).join(" · ")),
    record.explanation && html("pre", { tabindex: 0 }, record.explanation),
    comparison && figuresView(comparison, record.id),
    record.trace && [html("h3", {}, "Timeline"), new Picture(record.trace, record.steps, view.clientWidth - 60).draw(showStep)],
    record.steps.length && [html("h3", {}, "Steps"), table],
    record.exploration && explorationView(record.exploration),
  ]);
}

function showRows() {
  const list = byId("list"), first = Math.floor(list.scrollTop / ROW);
  const rows = listed.slice(first, first + Math.ceil(list.clientHeight / ROW) + 1).map((entry, offset) => {
    const at = first + offset;
    const position = { "aria-selected": at === chosen, "aria-posinset": at + 1, "aria-setsize": listed.length };
    // The cases of one spec differ only in their parameters, which a long name would push out of sight.
    const [, name, parameters] = entry.name.match(/^(.+?) (\[.*)$/) ?? [, entry.name];
    const row = html("div", { id: `case-${at}`, role: "option", title: entry.id, style: `top: ${at * ROW}px`, ...position },
      html("p", {}, name),
      html("p", { class: "dim" }, html("b", { class: entry.outcome }, word(entry.outcome)), " ", parameters ?? entry.file));
    row.onclick = () => choose(at);
    return row;
  });
  byId("rows").replaceChildren(...rows);
}

/** Each choice is a page to go back to, unless it only follows the filter or the address. */
function choose(at, remember = "pushState") {
  const list = byId("list");
  chosen = Math.max(0, Math.min(at, listed.length - 1));
  list.scrollTop = Math.min(chosen * ROW, Math.max(list.scrollTop, (chosen + 1) * ROW - list.clientHeight));
  list.setAttribute("aria-activedescendant", `case-${chosen}`);
  showRows();
  showCase();
  if (remember && listed.length && location.hash !== linkTo(listed[chosen].id)) history[remember](null, "", linkTo(listed[chosen].id));
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/), outcome = byId("outcome").value;
  // A word that is a tag means that tag, and not the names that happen to have its letters.
  const has = (entry, word) => (allTags.has(word) ? entry.tags.includes(word) : [entry.text, ...entry.tags].some(it => it.includes(word)));
  listed = entries.filter(entry => (!outcome || entry.outcome === outcome) && words.every(word => has(entry, word)));
  byId("rows").style.height = `${listed.length * ROW}px`;
  byId("shown").textContent = `${listed.length} of ${entries.length} · j and k, or arrows, move`;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const page = Math.floor(byId("list").clientHeight / ROW), arrows = { ArrowDown: 1, ArrowUp: -1 }, letters = { j: 1, k: -1 };
  const inList = { ...arrows, ...letters, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
  const moves = { search: arrows, outcome: {}, list: inList }[event.target.id] ?? letters;
  if (event.key in moves) choose(chosen + moves[event.key], event.repeat ? "replaceState" : "pushState");
  else if (event.key === "/" && event.target.id !== "search") byId("search").focus();
  else if (event.key === "Enter" && ["list", "search"].includes(event.target.id)) byId("case").focus();
  else if (event.key === "Escape") byId("list").focus();
  else return;
  event.preventDefault();
}

function followLink() {
  // Programs that pass a link on escape different characters, and may leave a bare `%`.
  const written = location.hash.slice(1);
  const bytes = run => new TextDecoder().decode(Uint8Array.from(run.slice(1).split("%"), byte => parseInt(byte, 16)));
  const decoded = text => text.replace(/(%[0-9a-f]{2})+/gi, bytes);
  const readings = [decoded(written), written, decoded(written.replaceAll("+", " ")), decoded(decoded(written))];
  const entry = written ? readings.map(id => entries.find(it => it.id === id)).find(Boolean) : entries[0];
  if (entry && !listed.includes(entry)) byId("search").value = byId("outcome").value = "";
  filter();
  if (entry || !written) return choose(listed.indexOf(entry), null);
  chosen = -1;
  showRows();
  byId("case").replaceChildren(html("p", { class: "failed", role: "alert" }, `This report has no case ${readings[0]}`));
}

const { verdict, counts, elapsed } = head.run, present = ORDER.filter(outcome => counts[outcome]);
document.title = `schedspec: ${word(verdict)}`;
filled(byId("verdict"), { class: verdict }, [word(verdict)]);
byId("counts").textContent = `${present.map(it => `${counts[it]} ${word(it)}`).join(", ") || "no cases"} in ${elapsed.toFixed(2)}s`;
byId("outcome").append(...present.map(outcome => html("option", { value: outcome }, word(outcome))));
byId("search").oninput = byId("outcome").onchange = () => {
  filter();
  choose(0, "replaceState");
};
byId("list").onscroll = window.onresize = showRows;
window.onhashchange = followLink;
document.onkeydown = onKey;
followLink();
byId("list").focus();
