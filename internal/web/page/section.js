// One namespace on the board.
import { enable, makeButtons, nameButtons } from './actions.js';
import { $, arrange, copyOf, make, redraw, write } from './dom.js';
import { Row } from './row.js';
import { followWhileOpen } from './running.js';
import { freedBy } from './savings.js';
import * as words from './words.js';

export class Section {
  element = copyOf('#namespace');
  #rows = new Map();
  #buttons;
  #reach = make('span', 'reach');

  constructor(name) {
    write($('h2', this.element), name);
    this.#buttons = makeButtons(name);
    this.#buttons.prepend(this.#reach);
    $('header', this.element).append(this.#buttons);
    followWhileOpen($('.running', this.element), name);
  }

  // rows is the workloads to draw. reach is those that the buttons act on, or null for the whole namespace.
  show({ namespace, rows, reach, isSelection, forecast, week }) {
    write($('.freed', this.element), freedBy(forecast));
    const holidays = holidaysOf(namespace);
    redraw($('.holidays', this.element), holidays, () => holidays.map((day) => make('span', '', `★ ${day}`)));
    $('.running', this.element).hidden = !namespace.isAsleep || isSelection;
    this.#showButtons(namespace, reach);
    this.#rows = arrange($('ul', this.element), this.#rows, rows.map(({ ref }) => ref), (ref) => new Row(namespace.name, ref));
    for (const workload of rows) this.#rows.get(workload.ref).show(workload, week);
  }

  #showButtons(namespace, reach) {
    const label = reach ? `${words.whole(reach.length)} shown` : 'All';
    write(this.#reach, label);
    nameButtons(this.#buttons, label.toLowerCase());
    const workloads = reach ?? namespace.rows;
    for (const action of ['wake', 'sleep']) enable(this.#buttons, action, workloads.some((workload) => !workload.excluded));
    // Only a resume of the whole namespace removes the Namespace's own override.
    const isResumable = ({ overrides = [] }) => (reach ? overrides.includes('workload') : overrides.length > 0);
    enable(this.#buttons, 'resume', workloads.some(isResumable));
  }
}

// holidaysOf names the days that have a star on some row, as a finger cannot hover over one.
function holidaysOf({ rows }) {
  const days = rows.flatMap(({ holidays = [] }) => holidays).sort((a, b) => new Date(a.from) - new Date(b.from));
  return [...new Set(days.map((day) => day.words))];
}
