// `letters/list` marks nothing. `letters/read` is the agent's, and is never called from here.

import { call } from "../lib/api.js";
import { confirmDeletion } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { chip, empty, heading, live, section, stored, writer } from "../lib/parts.js";
import { day, t } from "../lib/words.js";
import { composer, paging, paper } from "../lib/writings.js";

export function view() {
  const refresh = () => list.refresh();
  const pages = paging(refresh);
  const page = (letter) => {
    const mark = letter.read_at
      ? chip(t("read_on", { day: day(letter.read_at) }))
      : chip(t("unread"), "accent");
    return paper(letter, { mark, deletion: "letters/delete", refresh });
  };
  const list = live(
    () => Promise.all([call("letters/list", { limit: pages.limit }), call("sticky/get")]),
    ([letters, sticky]) =>
      letters.length || sticky
        ? h(
            "div.papers",
            sticky && stickyNote(sticky, refresh),
            letters.map(page),
            pages.more(letters),
          )
        : empty("letters", t("no_letters"), t("no_letters_advice")),
  );
  return [
    heading(
      t("view_letters"),
      t("about_letters"),
      composer(t("write_letter"), "letters/write", refresh),
    ),
    list,
  ];
}

function stickyNote({ id, content }, refresh) {
  const remove = () => confirmDeletion(content, () => call("delete", { id }).then(refresh));
  return h(
    "aside.sticky.line",
    section(t("sticky"), stored(content)),
    writer(t("delete"), remove, { symbol: "remove", bare: true }),
  );
}
