// Builds elements. A string only ever becomes a text node, so nobody's words are read as markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button", {href, onclick}, "Open")`. Attributes and children that are null or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#icon-${name}`);
  return svg;
}

/** Runs `redraw`, then gives the focus back to the element with the same id, or else to the heading. */
export function keepingFocus(redraw) {
  const focused = document.activeElement;
  redraw();
  if (focused.isConnected) return;
  (document.getElementById(focused.id) ?? document.querySelector("h1"))?.focus({ preventScroll: true });
}
