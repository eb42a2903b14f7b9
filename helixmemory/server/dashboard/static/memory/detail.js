// The drawer that tells all about one memory.

import { call } from "../lib/api.js";
import { closeOnBackdrop, confirmDeletion, openDialog } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { button, chip, facts, live, note, section, stored, toast, writer } from "../lib/parts.js";
import { moment, percent, t } from "../lib/words.js";
import { curve, daysUntilFaded } from "./curve.js";
import { editMemory } from "./editor.js";
import { glance, hasEnded, marks } from "./row.js";

const SOURCES = [
  "lifecycle/standing",
  "history",
  "lifecycle/events",
  "engines/findings",
  "lifecycle/related",
];
/** Where a memory of each form is looked after. */
const HOMES = {
  person: "people",
  date: "dates",
  letter: "letters",
  sticky: "letters",
  diary: "diary",
  observation: "diary",
  wiki: "wiki",
};
const MOST_SOURCES = 20;
const DELIVERY_TONES = { done: "good", pending: "warn", parked: "bad" };

/** `onChange` is called after each change to it. */
export function showMemory(id, onChange = () => {}) {
  const body = live(
    () => Promise.all(SOURCES.map((name) => call(name, { id }))),
    ([standing, versions, events, findings, related]) => [
      h(
        "div.lead",
        standing.memory.title && h("h3", standing.memory.title),
        folded(standing.memory.content),
      ),
      h("div.marks", marks(standing.memory)),
      h("div.actions", (standing.memory.form ? referral : actions)(standing, drawer)),
      forgetting(standing),
      origin(standing, drawer),
      engines(findings),
      history(id, versions, events, drawer),
      neighbours(
        related.filter((other) => !other.form),
        drawer,
      ),
    ],
  );
  const dialog = openDialog("drawer", t("memory"), body);
  closeOnBackdrop(dialog);
  const drawer = {
    close: () => dialog.close(),
    changed: () => Promise.all([body.refresh(), onChange()]),
    change: (name, given) => call(`lifecycle/${name}`, given).then(drawer.changed),
    open(other) {
      dialog.close();
      showMemory(other, onChange);
    },
    async remove() {
      await call("delete", { id });
      dialog.close();
      toast(t("deleted"));
      onChange();
    },
  };
}

function folded(text) {
  const opening = glance(text);
  const unfold = () => fill(element, stored(text));
  const more = opening !== text && button(t("show_all"), unfold, { tone: "small" });
  const element = h("div.folded", stored(opening), more);
  return element;
}

export const memoryLink = (memory, open) =>
  h(
    "button.link",
    { type: "button", dir: "auto", onclick: () => open(memory.id) },
    glance(memory.content),
  );

const neighbours = (related, drawer) =>
  related.length > 0 &&
  section(
    t("related"),
    related.slice(0, 5).map((other) => memoryLink(other, drawer.open)),
  );

function actions({ memory, state }, drawer) {
  const { id, pinned, resolved } = memory;
  const resolve = () => drawer.change("resolve", { id, resolved: !resolved });
  return [
    writer(t("edit"), () => editMemory(memory, drawer.changed), { symbol: "edit" }),
    writer(pinned ? t("unpin") : t("pin"), () => drawer.change("pin", { id, pinned: !pinned }), {
      symbol: "pin",
    }),
    resolved !== null &&
      writer(resolved ? t("reopen") : t("resolve"), resolve, { symbol: "check" }),
    (state !== "strong" || hasEnded(memory)) &&
      writer(t("revive"), () => drawer.change("revive", { id }), { symbol: "revive" }),
    deletion(memory, drawer),
  ];
}

/** A card, a date and the like are edited in a view of their own. */
function referral({ memory }, drawer) {
  const home = HOMES[memory.form];
  if (!home) return deletion(memory, drawer);
  return button(t("open_in", { view: t(`view_${home}`) }), () => {
    drawer.close();
    location.hash = home;
  });
}

const deletion = (memory, drawer) =>
  writer(t("delete"), () => confirmDeletion(glance(memory.content), drawer.remove), {
    symbol: "remove",
    tone: "risky",
  });

function forgetting(standing) {
  const { strength, state, decay } = standing;
  const fate =
    state === "faded"
      ? t("has_faded")
      : decay
        ? t("fades_in", { count: daysUntilFaded(standing) })
        : t("never_fades");
  const verdict = h(
    "p.verdict",
    h(`b.${state}`, `${t(`state_${state}`)} · ${percent(strength)}`),
    h("span.note", fate),
  );
  return section(t("curve"), verdict, curve(standing));
}

function origin({ memory, credibility, last_used_at: used }, drawer) {
  const source = (id, place) =>
    button(`${t("source")} ${place + 1}`, () => drawer.open(id), { tone: "small" });
  const sources = memory.derived_from.slice(0, MOST_SOURCES).map(source);
  const metadata = Object.keys(memory.metadata).length > 0 && [
    h("summary", t("metadata")),
    folded(JSON.stringify(memory.metadata, null, 2)),
  ];
  return section(
    t("source"),
    facts(
      [t("came_from"), t(`source_${memory.source}`)],
      [t("agent"), memory.agent_id],
      [t("speaker"), memory.speaker],
      [t("derived_from"), sources.length > 0 && h("div.actions", sources)],
      [t("project"), memory.project],
      [t("session"), memory.session_id],
      [t("key"), !memory.form && memory.key],
      [t("paths"), memory.paths.join(", ")],
      [t("credibility"), percent(credibility)],
      [t("importance"), percent(memory.importance)],
      [t("happened"), memory.occurred_at && moment(memory.occurred_at)],
      [t("expires"), memory.expires_at && moment(memory.expires_at)],
      [t("last_used"), used ? moment(used) : t("never")],
      ["ID", h("code", memory.id)],
    ),
    metadata && h("details.metadata", metadata),
  );
}

function engines({ deliveries, facts: derived }) {
  const held = ({ backend, status }) =>
    chip(`${backend} · ${t(`delivery_${status}`)}`, DELIVERY_TONES[status]);
  return section(
    t("held_by"),
    h("div.marks", [{ backend: "local", status: "done" }, ...deliveries].map(held)),
    deliveries.map((each) => each.detail && note(`${each.backend}: ${each.detail}`)),
    derived.map((fact) => note(`${fact.backend}: ${fact.text}`)),
  );
}

function history(id, versions, events, drawer) {
  const version = (each, place) => ({
    at: each.updated_at,
    title: t("version", { number: each.version }),
    body:
      versions.length > 1 && each.content !== versions[place - 1]?.content && folded(each.content),
  });
  const event = (each) => {
    const isOwn = each.memory_id === id;
    const other = isOwn ? each.other_id : each.memory_id;
    const undo = () => drawer.change("undo", { number: each.number });
    return {
      at: each.at,
      title: isOwn ? t(`action_${each.action}`) : t("took_place"),
      why: isOwn && each.explanation,
      body: h(
        "div.actions",
        other &&
          other !== id &&
          button(t("see_other"), () => drawer.open(other), { tone: "small" }),
        each.undone_at
          ? chip(t("undone"))
          : each.action !== "revived" && writer(t("undo"), undo, { tone: "small" }),
      ),
    };
  };
  const steps = [...versions.map(version), ...events.map(event)].reverse();
  steps.sort((one, other) => new Date(other.at) - new Date(one.at));
  const step = ({ at, title, why, body }) =>
    h("li", h("div.line", h("b", title), h("time", moment(at))), why && h("p", why), body);
  return section(t("history"), h("ol.timeline", steps.map(step)));
}
