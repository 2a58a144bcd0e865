// Elements are built, never parsed from markup, so whatever a user wrote stays text.

/**
 * `h("p.muted", {title: "…", onclick}, "text", child)`. Attributes and children that are null,
 * undefined or false are left out. `style` is an object: the security policy bars the attribute.
 */
export function h(selector, attributes, ...children) {
  return build((tag) => document.createElement(tag), selector, attributes, children);
}

export function svg(selector, attributes, ...children) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, attributes, children);
}

/** Replace an element's children, by the rules of `h`. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(given));
  return element;
}

export function setStyle(element, style) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
}

/** Make a change to the page, and scroll so that `element` stays where it is on the screen. */
export function keepingPlace(element, change) {
  const before = element.getBoundingClientRect().top;
  change();
  scrollBy(0, element.getBoundingClientRect().top - before);
}

const given = (value) => value !== null && value !== undefined && value !== false;

function build(create, selector, attributes = {}, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (!given(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, children);
}
