import { h, svg } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { chip } from "../lib/parts.js";
import { day, percent, t } from "../lib/words.js";

const GLANCE = 400; // characters

/** The cut may not fall inside a character of two units, such as an emoji. */
export const glance = (text) =>
  text.length > GLANCE ? `${text.slice(0, GLANCE).replace(/[\ud800-\udbff]$/, "")}…` : text;
export function caption({ speaker, title }) {
  return (speaker ?? title) && h("b", `${speaker ?? title}: `);
}
export const hasEnded = (memory) =>
  Boolean(memory.superseded_at) ||
  (memory.expires_at !== null && new Date(memory.expires_at) <= new Date());

export const marks = (memory) => [
  chip(t(`kind_${memory.kind}`), "kind"),
  memory.pinned && chip([icon("pin"), t("pinned")], "accent"),
  memory.lasting && chip(t("lasting"), "good"),
  memory.resolved === false && chip(t("unresolved"), "warn"),
  memory.resolved && chip([icon("check"), t("resolved")]),
  memory.project && chip(memory.project, "accent"),
  memory.private && chip(t("private")),
  memory.shared_with.length > 0 &&
    chip(t("shared", { spaces: memory.shared_with.slice(0, 8).join(", ") })),
  hasEnded(memory) && chip(t("ended"), "bad"),
  memory.tags.slice(0, 8).map((tag) => h("span.tag", `#${tag}`)),
];

function gauge({ strength, state }) {
  const circle = { cx: 18, cy: 18, r: 15, pathLength: 1 };
  const label = `${t(`state_${state}`)} · ${percent(strength)}`;
  return svg(
    `svg.gauge.${state}`,
    { viewBox: "0 0 36 36", role: "img", "aria-label": label },
    svg("title", label),
    svg("circle", circle),
    svg("circle.arc", { ...circle, "stroke-dasharray": `${strength} 1` }),
    svg("text", { x: 18, y: 22 }, String(Math.round(strength * 100))),
  );
}

export function row(standing, open) {
  const { memory } = standing;
  const text = h("span.text", { dir: "auto" }, caption(memory), glance(memory.content));
  const origin = memory.agent_id ?? t(`source_${memory.source}`);
  return h(
    "li",
    h(
      `button.row${hasEnded(memory) ? ".ended" : ""}`,
      { type: "button", onclick: () => open(memory.id) },
      gauge(standing),
      h("span.body", text, h("span.marks", marks(memory))),
      h("span.aside", h("time", day(memory.occurred_at ?? memory.created_at)), h("span", origin)),
    ),
  );
}
