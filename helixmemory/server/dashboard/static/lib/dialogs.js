import { h } from "./dom.js";
import { button } from "./parts.js";
import { t } from "./words.js";

export function openDialog(kind, title, ...children) {
  const close = button(t("close"), () => dialog.close(), { symbol: "close", bare: true });
  const dialog = h(
    `dialog.${kind}`,
    { "aria-label": title, onclose: () => dialog.remove() },
    h("div.sheet", h("header", h("h2", title), close), children),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Not on a click, which a selection that is dragged out of the dialog would also make. */
export const closeOnBackdrop = (dialog) =>
  dialog.addEventListener("pointerdown", ({ target, offsetX }) => {
    if (target === dialog && offsetX < 0) dialog.close(); // to its right is only the scroll bar
  });

export function field(label, name, { lines, options, hint, ...attributes } = {}) {
  const tag = lines ? "textarea" : options ? "select" : "input";
  const choices = options?.map(([value, text]) => h("option", { value }, text));
  const size = lines && { rows: lines, vars: { lines } };
  const control = h(
    tag,
    { name, dir: "auto", autocomplete: "off", ...size, ...attributes },
    choices,
  );
  if (attributes.type === "checkbox") return h("label.toggle", control, label);
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

/** If `submit` fails, the form says why and keeps what was typed. */
export function form(fields, actions, submit) {
  const problem = h("p.problem", { role: "alert" });
  const element = h("form.form", { onsubmit, onkeydown }, fields, problem, h("footer", actions));
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await submit(valuesOf(element));
    } catch (error) {
      problem.textContent = error.message;
    }
    element.ariaBusy = "false";
  }
  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  }
  return element;
}

function valuesOf(element) {
  const named = [...element.elements].filter((control) => control.name);
  return Object.fromEntries(
    named.map((c) => [c.name, c.type === "checkbox" ? c.checked : c.value]),
  );
}

/** `save` is given all the values, and the names of those that the user changed. */
export function ask(title, fields, save, { verb = t("save"), tone = "primary" } = {}) {
  const actions = [button(t("cancel"), () => dialog.close()), h(`button.button.${tone}`, verb)];
  const element = form(fields, actions, async (values) => {
    await save(values, changedIn(values));
    dialog.close();
  });
  const dialog = openDialog("modal", title, element);
  const before = valuesOf(element);
  const changedIn = (values) => Object.keys(values).filter((name) => values[name] !== before[name]);
  dialog.addEventListener("cancel", (event) => {
    const problem = element.querySelector(".problem");
    if (problem.textContent === t("discard") || !changedIn(valuesOf(element)).length) return;
    event.preventDefault();
    problem.textContent = t("discard");
  });
  element.querySelector(":is(input, textarea, button):not([readonly])").focus();
}

export const confirmDeletion = (text, remove) =>
  ask(
    t("delete_title"),
    [h("blockquote.stored", { dir: "auto" }, text), h("p.note", t("delete_warning"))],
    remove,
    {
      verb: t("delete"),
      tone: "danger",
    },
  );
