// Text from the cluster only ever becomes textContent or an attribute's value. Elements are reused, so that news takes
// neither the focus, nor a selection, nor the scroll position.

export const $ = (selector, within = document) => within.querySelector(selector);

export const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export function write(element, text = '') {
  if (element.textContent !== text) element.textContent = text;
}

// say writes a phrase, which is words with a tone.
export function say(element, { words, tone = '' }) {
  write(element, words);
  element.dataset.tone = tone;
  return element;
}

// table makes one of lines of cells. A cell is a text or a phrase.
export function table(headings, lines) {
  const cellOf = (cell) => say(make('td'), typeof cell === 'string' ? { words: cell } : cell);
  return make('table', '',
    make('thead', '', make('tr', '', ...headings.map((heading) => make('th', '', heading)))),
    make('tbody', '', ...lines.map((cells) => make('tr', '', ...cells.map(cellOf)))));
}

const drawings = new WeakMap();

// redraw replaces an element's children, unless they were drawn from the same data.
export function redraw(element, data, draw) {
  const drawing = JSON.stringify(data);
  if (drawings.get(element) !== drawing) element.replaceChildren(...draw());
  drawings.set(element, drawing);
}

// arrange gives a parent one child for each key, in order. It takes and returns a Map from the keys to what has the elements.
export function arrange(parent, before, keys, create) {
  const after = new Map(keys.map((key) => [key, before.get(key) ?? create(key)]));
  for (const [key, { element }] of before) if (!after.has(key)) element.remove();
  let place = parent.firstElementChild;
  for (const { element } of after.values()) {
    if (element === place) place = place.nextElementSibling;
    else parent.insertBefore(element, place);
  }
  return after;
}
