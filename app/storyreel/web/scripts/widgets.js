// The small parts that several views are made of.

import { h, icon } from "./dom.js";

export function heading(text) {
  return h("h1", { tabindex: -1, dir: "auto" }, text);
}

export function button(label, attributes, iconName) {
  return h("button.button", { type: "button", ...attributes }, iconName && icon(iconName), label);
}

export function iconButton(label, attributes, iconName) {
  return h(
    "button.icon-button",
    { type: "button", "aria-label": label, title: label, ...attributes },
    icon(iconName),
  );
}

/** The text beside a picture describes it. Where it cannot be loaded, its frame stays. */
export function picture(src) {
  return h("img", { loading: "lazy", decoding: "async", draggable: "false", alt: "", src, onerror: hide });
}

function hide({ target }) {
  target.hidden = true;
}

export function field(label, control) {
  return h("label.field", {}, h("span", {}, label), control);
}

/** `choices` are [value, label] pairs. */
export function select(name, choices, chosen) {
  return h(
    "select",
    { name },
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export function notice(...content) {
  return h("div.notice", { role: "note" }, icon("alert"), h("p", {}, ...content));
}

/** Stands in for content that is not there. */
export function blank(iconName, title, text, ...actions) {
  return h(
    "div.blank",
    {},
    h("div.emblem", {}, icon(iconName)),
    title,
    h("p", {}, text),
    h("div.actions", {}, ...actions),
  );
}

/** A button that opens a panel, which Escape or a click elsewhere closes. */
export function menu(id, label, iconName, panel) {
  const summary = h("summary.button", { id }, icon(iconName), label);
  const closeOnEscape = ({ key }) => {
    if (key !== "Escape") return;
    details.open = false;
    summary.focus();
  };
  const details = h("details.menu", { onkeydown: closeOnEscape }, summary, panel);
  return details;
}

for (const type of ["pointerdown", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    for (const open of document.querySelectorAll(".menu[open]")) open.open = open.contains(target);
  });
}
