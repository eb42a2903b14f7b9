import { call } from "../lib/api.js";
import { backendCard } from "../lib/backends.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import {
  button,
  chip,
  empty,
  facts,
  heading,
  live,
  note,
  searchBox,
  section,
} from "../lib/parts.js";
import { day, milliseconds, number, percent, signed, t } from "../lib/words.js";
import { showMemory } from "../memory/detail.js";
import { caption, glance, hasEnded } from "../memory/row.js";

const STAGES = ["nominated", "merged", "dropped", "cut", "returned"];
const FAMILIES = {
  context: /^(question|nearby|conversation|earlier)_|^(speaker|spoken_of|entity_link|path)$/,
  meaning: /vector|tokens/,
  words: /keyword/,
  time: /date|when|^(replaces|recency|latest|first|over)$/,
  engines: /engine|derived_fact/,
  other: /./,
};
const ALL_BUT_OBSERVATIONS = [
  null,
  "person",
  "date",
  "letter",
  "sticky",
  "diary",
  "digest",
  "wiki",
];
const asked = { query: "", asOf: "" };

export function view() {
  const outcome = h("div", empty("why", t("why_empty"), t("why_advice")));
  const search = searchBox(t("why_placeholder"), { value: asked.query, required: true });
  const asOf = h("input", {
    type: "date",
    value: asked.asOf,
    max: "9999-12-31",
    onchange: () => search.control.value && run(),
  });
  function run(event) {
    event?.preventDefault();
    const { query, asOf: then } = Object.assign(asked, {
      query: search.control.value,
      asOf: asOf.value,
    });
    const question = {
      query,
      forms: ALL_BUT_OBSERVATIONS,
      as_of: then ? `${then}T23:59:59` : undefined,
    };
    const results = live(
      () => call("search", question),
      (result) => explained(result, then, results.refresh),
    );
    fill(outcome, results);
  }
  if (asked.query) run();
  const controls = [
    search,
    h("label.inline", t("as_of"), asOf),
    h("button.button.primary", t("run")),
  ];
  return [
    heading(t("view_why"), t("about_why")),
    h("form.asking", { onsubmit: run }, controls),
    outcome,
  ];
}

function explained({ hits, backends, counts, degraded }, asOf, refresh) {
  const widest = Math.max(...hits.map((hit) => sum(shares(hit.signals).map(([, share]) => share))));
  const legend = Object.keys(FAMILIES).map((family) =>
    h(`span.key.${family}`, t(`family_${family}`)),
  );
  return [
    degraded && h("p.banner.warn", icon("warning"), t("degraded")),
    asOf && h("p.banner.accent", icon("dates"), t("true_on", { day: day(asOf) })),
    h(
      "div.cards.narrow",
      Object.entries(backends).map(([name, report]) => backendCard(name, report, figures(report))),
    ),
    h(
      "ol.funnel",
      STAGES.map((stage) => h("li", h("b", number(counts[stage])), t(`stage_${stage}`))),
    ),
    hits.length
      ? section(
          t("hits"),
          h("div.legend", legend),
          h(
            "ol.hits",
            hits.map((hit) => hitCard(hit, widest, refresh)),
          ),
        )
      : empty("search", t("no_match"), t("no_hits_advice")),
  ];
}

const figures = ({ seconds, candidates }) =>
  facts([t("latency"), milliseconds(seconds * 1000)], [t("nominations"), number(candidates)]);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const familyOf = (signal) => Object.keys(FAMILIES).find((family) => FAMILIES[family].test(signal));

/** What each family of signals added, where it added anything. */
function shares(signals) {
  const of = (family) =>
    sum(
      Object.keys(signals)
        .filter((name) => familyOf(name) === family)
        .map((name) => signals[name]),
    );
  return Object.keys(FAMILIES)
    .map((family) => [family, of(family)])
    .filter(([, share]) => share > 0);
}

function hitCard(
  { memory, score, signals, found_by, duplicates, evidence, span },
  widest,
  refresh,
) {
  const passage = span ? [...memory.content].slice(...span).join("") : memory.content;
  const segment = ([family, share]) =>
    h(`span.${family}`, {
      vars: { share: share / widest },
      title: `${t(`family_${family}`)} ${signed(share)}`,
    });
  const merged = duplicates.map((id, place) =>
    button(t("duplicate", { number: place + 1 }), () => showMemory(id, refresh), { tone: "small" }),
  );
  return h(
    "li.card.hit",
    h("b.score", { title: t("relevance") }, percent(score)),
    h(
      "div.body",
      h(
        "button.text",
        { type: "button", dir: "auto", onclick: () => showMemory(memory.id, refresh) },
        caption(memory),
        glance(passage),
      ),
      h("div.stack", shares(signals).map(segment)),
      h(
        "div.marks",
        h("span.tag", t("found_by")),
        found_by.map((name) => chip(name)),
        hasEnded(memory) && chip(t("ended"), "bad"),
        merged,
      ),
      evidence.map((fact) => note(`${fact.backend}: ${fact.text}`)),
      h("details", h("summary", t("signals")), signalTable(signals)),
    ),
  );
}

function signalTable(signals) {
  const strongest = Object.entries(signals)
    .filter(([, value]) => Math.abs(value) >= 0.005)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  return h(
    "dl.signals",
    strongest.map(([name, value]) =>
      h("div", h(`dt.key.${familyOf(name)}`, h("code", name)), h("dd", signed(value))),
    ),
  );
}
