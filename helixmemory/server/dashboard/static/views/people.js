import { call } from "../lib/api.js";
import { ask, confirmDeletion, field } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { button, chip, empty, heading, live, note, section, stored, writer } from "../lib/parts.js";
import { commaSeparated, t } from "../lib/words.js";
import { browse } from "./memories.js";

export function view() {
  const cards = live(
    () => call("people/list"),
    (people) =>
      people.length
        ? h(
            "div.cards",
            people.map((person) => personCard(person, cards.refresh)),
          )
        : empty("people", t("no_people"), t("no_people_advice")),
  );
  const add = writer(t("add_person"), () => edit({}, cards.refresh), {
    symbol: "add",
    tone: "primary",
  });
  return [heading(t("view_people"), t("about_people"), add), cards];
}

function personCard(person, refresh) {
  const { name, project, aliases, who, remember, impression } = person;
  const letters = [...name];
  const hue = letters.reduce((total, letter) => (total * 31 + letter.codePointAt(0)) % 360, 0);
  const forget = () =>
    confirmDeletion(impression, () =>
      call("people/set", { name, project, impression: "" }).then(refresh),
    );
  const remove = () =>
    confirmDeletion(name, () => call("people/delete", { name, project }).then(refresh));
  return h(
    "article.card.person",
    h(
      "header",
      h("span.avatar", { vars: { hue }, "aria-hidden": true }, letters[0]),
      h("div", h("h2", name), note(aliases.join(" · "))),
    ),
    who && stored(who),
    remember && section(t("remember"), stored(remember)),
    impression &&
      section(
        t("impression"),
        h("div.line", stored(impression), writer(t("clear"), forget, { tone: "small" })),
      ),
    h(
      "footer",
      h(
        "div.marks",
        chip(person.source === "user" ? t("by_you") : t("by_agent")),
        project && chip(project),
      ),
      button(t("their_memories"), () => browse({ query: name }), { symbol: "search", bare: true }),
      writer(t("edit"), () => edit(person, refresh), { symbol: "edit", bare: true }),
      writer(t("delete"), remove, { symbol: "remove", bare: true }),
    ),
  );
}

/** A field that was not touched is not sent, or the agent's words would become the user's. */
function edit(person, refresh) {
  const fields = [
    field(t("name"), "name", {
      required: true,
      value: person.name,
      readonly: Boolean(person.name),
    }),
    field(t("aliases"), "aliases", { value: person.aliases?.join(", "), hint: t("commas") }),
    field(t("who"), "who", { lines: 2, value: person.who }),
    field(t("remember"), "remember", { lines: 3, value: person.remember, hint: t("card_hint") }),
  ];
  ask(person.name ? t("edit_person") : t("add_person"), fields, async (values, changed) => {
    const read = (name) => [name, name === "aliases" ? commaSeparated(values[name]) : values[name]];
    await call("people/set", {
      name: values.name,
      project: person.project,
      ...Object.fromEntries(changed.map(read)),
    });
    refresh();
  });
}
