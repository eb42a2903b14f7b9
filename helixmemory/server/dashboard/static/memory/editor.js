import { call } from "../lib/api.js";
import { ask, field } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { toast } from "../lib/parts.js";
import { commaSeparated, t } from "../lib/words.js";

const KINDS = [
  "fact",
  "assumption",
  "failure",
  "relation",
  "procedure",
  "temporal",
  "core",
  "episode",
];
const READERS = {
  title: (text) => text.trim() || null,
  tags: commaSeparated,
  importance: Number,
  resolved: (isOpen) => !isOpen,
};

export const kindOptions = () => KINDS.map((kind) => [kind, t(`kind_${kind}`)]);

/** Only what was touched is sent, so that the rest stays as it is, or is left to the store. */
function changes(values, changed) {
  const read = (name) => (name in READERS ? READERS[name](values[name]) : values[name]);
  return Object.fromEntries(changed.map((name) => [name, read(name)]));
}

function fields(memory) {
  const kinds = memory.kind ? kindOptions() : [["", t("automatic")], ...kindOptions()];
  return [
    field(t("content"), "content", { lines: 5, required: true, value: memory.content }),
    h(
      "div.pair",
      field(t("kind"), "kind", { options: kinds, value: memory.kind }),
      field(t("importance"), "importance", {
        type: "range",
        min: 0,
        max: 1,
        step: 0.05,
        value: memory.importance,
      }),
    ),
    h(
      "div.pair",
      field(t("title"), "title", { value: memory.title }),
      field(t("tags"), "tags", { value: memory.tags.join(", "), hint: t("commas") }),
    ),
    h(
      "div.actions",
      field(t("pinned"), "pinned", { type: "checkbox", checked: memory.pinned }),
      field(t("lasting"), "lasting", { type: "checkbox", checked: memory.lasting }),
      field(t("unresolved"), "resolved", { type: "checkbox", checked: memory.resolved === false }),
    ),
  ];
}

export const addMemory = (done) =>
  ask(t("add_memory"), fields({ tags: [], importance: 0.5 }), async (values, changed) => {
    const memory = await call("add", changes(values, changed));
    toast(memory.version > 1 ? t("already_known") : t("saved"));
    done();
  });

export const editMemory = (memory, done) =>
  ask(t("edit_memory"), fields(memory), async (values, changed) => {
    if (!changed.length) return;
    await call("update", {
      id: memory.id,
      expected_version: memory.version,
      ...changes(values, changed),
    });
    toast(t("saved"));
    done();
  });
