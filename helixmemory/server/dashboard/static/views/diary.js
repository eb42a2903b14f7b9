import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { chip, empty, heading, live, toggle } from "../lib/parts.js";
import { t } from "../lib/words.js";
import { composer, paging, paper } from "../lib/writings.js";

export function view() {
  let observations = false;
  const refresh = () => list.refresh();
  const pages = paging(refresh);
  const page = (entry) =>
    paper(entry, {
      mark: entry.observation && chip(t("observation")),
      deletion: "delete",
      refresh,
    });
  const list = live(
    () => call("diary/list", { include_observations: observations, limit: pages.limit }),
    (entries) =>
      entries.length
        ? h("div.papers", entries.map(page), pages.more(entries))
        : empty("diary", t("no_diary"), t("no_diary_advice")),
  );
  const showObservations = toggle(t("observations"), observations, (checked) => {
    observations = checked;
    refresh();
  });
  return [
    heading(
      t("view_diary"),
      t("about_diary"),
      showObservations,
      composer(t("write_entry"), "diary/write", refresh),
    ),
    list,
  ];
}
