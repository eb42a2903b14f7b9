import { call, me, post } from "../lib/api.js";
import { backendCard } from "../lib/backends.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { button, card, chip, facts, heading, live, note, toast, writer } from "../lib/parts.js";
import { megabytes, moment, number, t } from "../lib/words.js";
import { showMemory } from "../memory/detail.js";

const EVERY = 10_000; // milliseconds
const EXPORTS = {
  jsonl: ["JSON Lines", "jsonl"],
  csv: ["CSV", "csv"],
  markdown: ["Markdown", "md"],
};

export function view() {
  const chores = [!me.agent_id && [consolidation(), exporting()], me.is_admin && backups()];
  return [
    heading(t("view_status"), t("about_status")),
    me.is_admin ? health() : h("p.banner.accent", icon("status"), t("needs_admin")),
    h("div.cards", chores),
  ];
}

function health() {
  const element = live(
    () => Promise.all([call("health"), call("engines/problems")]),
    ([report, problems]) => [
      report.ok
        ? h("p.banner.good", icon("check"), t("all_well"))
        : h("p.banner.bad", icon("warning"), t("needs_attention")),
      store(report),
      h(
        "div.cards.narrow",
        Object.entries(report.backends).map(([name, each]) =>
          backendCard(name, each, condition(name, each)),
        ),
      ),
      outbox(report, problems, element.refresh),
    ],
  );
  const timer = setInterval(() => {
    if (!element.isConnected) clearInterval(timer);
    else if (!document.hidden && element.ariaBusy !== "true" && getSelection().isCollapsed)
      element.refresh();
  }, EVERY);
  return element;
}

function store({ home, model, memories }) {
  const figure = (name, value) => h("div.part", h("h3", name), h("p", value));
  const figures = [
    figure(t("stored_in_all"), number(memories)),
    figure(t("model"), model ?? t("no_model")),
    figure(t("location"), home),
  ];
  return h("section.card.figures", { "aria-label": t("store") }, figures);
}

function condition(name, { read_breaker, write_breaker, backlog }) {
  if (name === "local") return facts([t("to_encode"), number(backlog.pending)]);
  const parked = number(backlog.parked);
  const breaker = (state) =>
    chip(t(`breaker_${state.replace("-", "_")}`), state === "closed" ? "good" : "bad");
  return facts(
    [t("reads"), breaker(read_breaker)],
    [t("writes"), breaker(write_breaker)],
    [t("delivery_pending"), number(backlog.pending)],
    [t("delivery_parked"), backlog.parked ? chip(parked, "bad") : parked],
  );
}

function outbox({ backends }, problems, refresh) {
  const engines = Object.entries(backends).filter(([name]) => name !== "local");
  const total = (field) => engines.reduce((sum, [, each]) => sum + each.backlog[field], 0);
  const retry = async () => {
    toast(t("retried", { count: await call("engines/retry") }));
    await refresh();
  };
  const problem = ({ backend, user_id, memory_id, status, detail }) =>
    h(
      "li.line",
      chip(backend, status === "parked" ? "bad" : "warn"),
      h("span.body", detail ?? t(`delivery_${status}`)),
      user_id === me.user_id && memory_id
        ? button(t("memory"), () => showMemory(memory_id, refresh), { tone: "small" })
        : h("code", user_id),
    );
  const summary = engines.length
    ? t("outbox_summary", { pending: total("pending"), parked: total("parked") })
    : t("no_engines");
  return card(
    t("outbox"),
    h(
      "div.line",
      note(summary),
      problems.length > 0 && writer(t("retry"), retry, { symbol: "revive" }),
    ),
    problems.length > 0 && h("ul.problems", problems.map(problem)),
  );
}

function consolidation() {
  const outcome = h("div.part", { role: "status" });
  const run = (dry_run) => async () => {
    const report = await call("consolidate", { dry_run, timeout: 60 });
    const { status, examined, events, faded, links, enrichment, engines } = report;
    fill(
      outcome,
      h(
        "div.marks",
        chip(
          dry_run ? t("preview") : t(`consolidation_${status}`),
          status === "ok" ? "good" : "warn",
        ),
      ),
      facts(
        [t("examined"), number(examined)],
        [t("demoted"), number(events.length)],
        [t("state_faded"), number(faded)],
        [t("links"), number(links)],
      ),
      enrichment?.problems?.map(note),
      Object.entries(engines).map(([name, step]) => step.detail && note(`${name}: ${step.detail}`)),
    );
  };
  const actions = h(
    "div.actions",
    writer(t("consolidate"), run(false)),
    writer(t("preview"), run(true)),
  );
  return card(t("consolidation"), note(t("about_consolidation")), actions, outcome);
}

function exporting() {
  const save = (format, ending) => async () => {
    const href = URL.createObjectURL(await (await post("transfer/export", { format })).blob());
    h("a", { href, download: `memories.${ending}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const buttons = Object.entries(EXPORTS).map(([format, [label, ending]]) =>
    button(label, save(format, ending), { symbol: "download" }),
  );
  return card(t("export"), note(t("about_export")), h("div.actions", buttons));
}

function backups() {
  const line = ({ created_at, size, path }) =>
    h("div.line", { title: path }, h("time", moment(created_at)), note(megabytes(size / 1e6)));
  const list = live(
    () => call("transfer/backups"),
    (all) => (all.length ? h("div.part", all.slice(0, 4).map(line)) : note(t("no_backups"))),
  );
  const backUp = async () => {
    toast(t("backed_up", { path: (await call("transfer/backup")).path }));
    await list.refresh();
  };
  return card(t("backups"), list, h("div.actions", writer(t("back_up"), backUp)));
}
