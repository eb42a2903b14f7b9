// The pieces that every view is made of.

import { me } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

export const heading = (title, about, ...actions) =>
  h("header.heading", h("div", h("h1", title), h("p", about)), h("div.actions", actions));

export const section = (title, ...children) => h("section.part", h("h3", title), children);
export const card = (title, ...children) => h("section.card", h("h2", title), children);
export const chip = (text, tone = "plain") => h(`span.chip.${tone}`, text);
export const note = (text) => h("p.note", text);
export const stored = (text) => h("p.stored", { dir: "auto" }, text);
export const byline = (kept) =>
  kept.source === "user" ? t("by_you") : (kept.agent_id ?? t("by_agent"));

export const facts = (...pairs) =>
  h(
    "dl.facts",
    pairs.filter((pair) => pair[1]).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

export const empty = (symbol, title, advice, ...actions) =>
  h("div.empty", icon(symbol), h("h2", title), h("p", advice), actions);

/** It is busy while its action runs, and a failure is shown. */
export function button(
  label,
  action,
  { symbol, tone = "plain", bare = false, ...attributes } = {},
) {
  const named = bare ? { "aria-label": label, title: label } : {};
  const element = h(
    `button.button.${tone}${bare ? ".bare" : ""}`,
    { type: "button", ...named, ...attributes, onclick },
    symbol && icon(symbol),
    !bare && label,
  );
  async function onclick() {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await action(element);
    } catch (error) {
      toast(error.message, "bad");
    }
    element.ariaBusy = "false";
  }
  return element;
}

/** A button that a read-only token does not get. */
export const writer = (...given) => me.may_write && button(...given);

export const choice = (label, options, value, onchange) =>
  h(
    "select",
    { "aria-label": label, value, onchange: (event) => onchange(event.target.value) },
    options.map(([key, text]) => h("option", { value: key }, text)),
  );

export const toggle = (label, checked, onchange) =>
  h(
    "label.toggle",
    h("input", { type: "checkbox", checked, onchange: (event) => onchange(event.target.checked) }),
    label,
  );

export const searchBox = (label, attributes) =>
  h(
    "label.search",
    icon("search"),
    h("input", {
      type: "search",
      placeholder: label,
      "aria-label": label,
      autocomplete: "off",
      ...attributes,
    }),
    h("kbd", { "aria-hidden": true }, "/"),
  );

export function toast(text, tone = "good") {
  const element = h(
    `div.toast.${tone}`,
    { role: tone === "bad" ? "alert" : "status", popover: "manual" },
    text,
  );
  document.querySelector(".toast")?.remove();
  document.body.append(element);
  element.showPopover(); // above an open dialog
  setTimeout(() => element.remove(), tone === "bad" ? 8000 : 4000);
}

/**
 * An element that shows `draw(await load())`, or the failure with a way to try again.
 * Of overlapping `refresh()` calls the last one wins.
 */
export function live(load, draw) {
  const element = h("div.live", h("div.skeleton"));
  let latest = 0;
  element.refresh = async () => {
    const turn = ++latest;
    element.ariaBusy = "true";
    const shown = await load().then(
      (result) => () => draw(result),
      (error) => () => failed(error),
    );
    if (turn !== latest) return;
    keepingFocus(element, () => fill(element, shown()));
    element.ariaBusy = "false";
  };
  const failed = (error) =>
    h(
      "div",
      { role: "alert" },
      empty("warning", t("failed"), error.message, button(t("try_again"), element.refresh)),
    );
  element.ready = element.refresh();
  return element;
}

/** The keyboard's place goes to whatever takes the focused control's position. */
function keepingFocus(element, redraw) {
  const controls = () => [...element.querySelectorAll("button, input, select")];
  const place = controls().indexOf(document.activeElement);
  redraw();
  if (place >= 0)
    controls()
      .slice(0, place + 1)
      .at(-1)
      ?.focus({ preventScroll: true });
}
