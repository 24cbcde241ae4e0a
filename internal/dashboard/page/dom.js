// Builds elements. Every string becomes a text node, so no name or message is ever read as markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") {
      Object.assign(element.style, value); // the page's policy forbids the attribute
    } else {
      element.setAttribute(name, value);
    }
  }
  element.append(...present(children));
  return element;
}

// present lets a caller pass lists, and write `condition && child`.
const present = (children) => children.flat(Infinity).filter(Boolean);

export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sameTag = (a, b) =>
  a instanceof Element && a.nodeName === b.nodeName && a.attributes.length === b.attributes.length &&
  a.getAttributeNames().every((name) => name === "class" || a.getAttribute(name) === b.getAttribute(name));

// show makes parent hold children. It leaves alone what has not changed, so that a selection,
// the focus and a scroll position outlive a refresh.
export function show(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  wanted.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) {
      parent.append(child);
    } else if (sameTag(old, child)) {
      if (child.hasAttribute("class")) old.setAttribute("class", child.getAttribute("class"));
      show(old, ...child.childNodes);
    } else if (!old.isEqualNode(child)) {
      old.replaceWith(child);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}
