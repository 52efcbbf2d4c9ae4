// Building and updating elements. Text only ever becomes a text node, so no name can be markup.

/**
 * A child that is falsy is left out, so `isShown && element(...)` is an optional one.
 * @typedef {Node | string | false | null | undefined} Child
 */

const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';
const SVG_NAMESPACE = 'http://www.w3.org/2000/svg';
const SVG_TAGS = ['svg', 'path', 'line', 'text'];

/**
 * @param {string} selector A tag and its classes, such as `p.quiet`. Empty classes are left out.
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const namespace = SVG_TAGS.includes(tag) ? SVG_NAMESPACE : HTML_NAMESPACE;
  const created = /** @type {HTMLElement} */ (document.createElementNS(namespace, tag));
  created.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    created.setAttribute(name, value);
  }
  for (const child of children) {
    if (child) {
      created.append(child);
    }
  }
  return created;
}

/** @param {string} id That of an element in index.html. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id That of an `<input>` or a `<select>` in index.html. */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Whether a key was typed into a text box, and so is no shortcut.
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
  return event.target instanceof HTMLInputElement;
}

/**
 * Sets an element's children. It changes only what differs, so that focus, selection and a click
 * that has begun all survive an update.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  const focused = document.activeElement;
  const text = focused?.textContent;
  updateChildren(parent, children);
  const isChanged = !focused?.isConnected || focused.textContent !== text;
  if (focused instanceof HTMLAnchorElement && isChanged) {
    followLink(parent, focused, text);
  }
}

/**
 * Elements are matched by position, so a link may have become another, as when rows change places.
 * Enter must still open what the user chose.
 * @param {Element} parent
 * @param {HTMLAnchorElement} focused
 * @param {?string} [text] What it said before.
 */
function followLink(parent, focused, text) {
  const moved = [...parent.querySelectorAll('a')].find((link) => link.textContent === text);
  if (moved) {
    moved.focus({ preventScroll: true });
  } else if (focused.closest('tbody, .pager')) {
    focused.blur();
  }
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
function updateChildren(parent, children) {
  const wanted = [...element('div', {}, ...children).childNodes];
  for (const [index, node] of wanted.entries()) {
    const present = parent.childNodes[index];
    if (present) {
      updateNode(present, node);
    } else {
      parent.append(node);
    }
  }
  for (const extra of [...parent.childNodes].slice(wanted.length)) {
    extra.remove();
  }
}

/**
 * @param {ChildNode} present
 * @param {ChildNode} wanted
 */
function updateNode(present, wanted) {
  if (present.isEqualNode(wanted)) {
    return;
  }
  if (
    present instanceof Element &&
    wanted instanceof Element &&
    present.tagName === wanted.tagName
  ) {
    copyAttributes(/** @type {HTMLElement} */ (present), wanted);
    updateChildren(present, [...wanted.childNodes]);
  } else {
    present.replaceWith(wanted);
  }
}

/**
 * @param {HTMLElement} present
 * @param {Element} wanted
 */
function copyAttributes(present, wanted) {
  for (const name of present.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) {
      present.removeAttribute(name);
    }
  }
  for (const { name, value } of wanted.attributes) {
    if (name === 'style') {
      // The content security policy forbids setting the attribute, but not this.
      present.style.cssText = value;
    } else if (present.getAttribute(name) !== value) {
      present.setAttribute(name, value);
    }
  }
}
