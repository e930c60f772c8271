// Shows /api/week and keeps it fresh. Elements are reused, so that a refresh takes neither the focus nor the scroll position.
// Text from the cluster only ever becomes textContent or an attribute's value.
import { Week } from './timeline.js';
import * as words from './words.js';

const REFRESH_MS = 5000, TOAST_MS = 8000;

const $ = (selector, within = document) => within.querySelector(selector);
const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);

const views = {
  all: () => true,
  awake: (workload) => workload.state !== 'asleep',
  asleep: (workload) => workload.state === 'asleep',
  warning: (workload) => Boolean(workload.warnings),
};

// The elements on the board: by namespace its section, and in that by kind/name its rows.
let sections = new Map();
let refreshes = 0, refreshTimer, toastTimer;

// The key leaves the address bar, where a screenshot or the history would keep it.
function takeKey() {
  if (location.hash) sessionStorage.key = location.hash.slice(1);
  history.replaceState(null, '', '/');
}

async function ask(path, body) {
  const reply = await fetch(`api/${path}?${new URLSearchParams({ zone: words.zone })}`, {
    method: body ? 'POST' : 'GET', body: JSON.stringify(body), headers: { Authorization: `Bearer ${sessionStorage.key}` },
  }).catch(() => { throw new Error('`offhours ui` does not answer. Is it still running?'); });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

async function refresh() {
  const turn = ++refreshes;
  clearTimeout(refreshTimer);
  const data = await ask('week').catch((error) => error);
  if (turn !== refreshes) return; // a later one is under way
  const failed = data instanceof Error;
  write($('#error'), failed ? data.message : '');
  document.body.classList.toggle('stale', failed);
  if (!failed) show(data);
  if (!document.hidden) refreshTimer = setTimeout(refresh, REFRESH_MS);
}

// write spares the layout, and a selection, where nothing has changed.
function write(element, text) {
  if (element.textContent !== text) element.textContent = element.title = text;
}

// arrange gives a parent one child for each key, in order, moving as few as it can.
function arrange(parent, before, keys, make) {
  const after = new Map(keys.map((key) => [key, before.get(key) ?? make(key)]));
  for (const [key, { element }] of before) if (!after.has(key)) element.remove();
  let place = parent.firstElementChild;
  for (const { element } of after.values()) {
    if (element === place) place = place.nextElementSibling;
    else parent.insertBefore(element, place);
  }
  return after;
}

function show(data) {
  const week = new Week(new Date(data.now));
  showSummary(data, week);
  const byNamespace = Map.groupBy(data.workloads, (workload) => workload.namespace);
  sections = arrange($('#namespaces'), sections, [...byNamespace.keys()], (namespace) => makeSection(namespace, data.partial));
  for (const { namespace, month } of data.savings.namespaces) {
    const section = sections.get(namespace), workloads = byNamespace.get(namespace);
    const freed = `frees ${words.whole(month.cpuCoreHours)} core-hours and ${words.whole(month.memoryGiBHours)} GiB-hours a month`;
    write($('.freed', section.element), month.cpuCoreHours + month.memoryGiBHours > 0 ? freed : '');
    enable($('header', section.element), 'resume', workloads.some((workload) => workload.override));
    section.rows = arrange($('ul', section.element), section.rows, workloads.map(({ ref }) => ref), (ref) => makeRow(namespace, ref));
    for (const workload of workloads) showRow(section.rows.get(workload.ref), workload, week);
  }
  filter();
}

function showSummary({ context, notes, workloads, savings: { total: { month } } }, week) {
  write($('#context'), context);
  write($('#clock'), `${words.dateAndTime(week.now)} · ${words.zone}`);
  write($('#asleep'), words.whole(workloads.filter(views.asleep).length));
  write($('#asleep-of'), `of ${words.whole(workloads.length)} workloads`);
  write($('#cpu'), words.whole(month.cpuCoreHours));
  write($('#memory'), words.whole(month.memoryGiBHours));
  write($('#value'), words.money(month.value ?? 0));
  $('#value').parentElement.hidden = month.value === undefined;
  write($('#notes'), (notes ?? []).map((note) => `Note: ${note}`).join('\n'));
  for (const input of $('#views').elements) write(input.nextElementSibling, words.whole(workloads.filter(views[input.value]).length));
  $('#days').replaceChildren(...week.headings());
  $('.board').style.setProperty('--now', `${week.place(week.now).toFixed(1)}%`);
}

function makeActions(namespace, ref) {
  const actions = copyOf('#actions');
  Object.assign(actions.dataset, { namespace, ref });
  for (const button of actions.children) button.ariaLabel = `${button.textContent} ${ref || 'all'} in ${namespace}`;
  return actions;
}

function makeSection(namespace, partial) {
  const element = copyOf('#namespace');
  write($('h2', element), namespace);
  if (!partial) $('header', element).append(makeActions(namespace, ''));
  return { element, rows: new Map() };
}

function makeRow(namespace, ref) {
  const element = copyOf('#workload');
  $('.track', element).after(makeActions(namespace, ref));
  return { element };
}

// A button that is only marked as disabled keeps the focus.
function enable(line, action, enabled) {
  $(`[data-action=${action}]`, line)?.setAttribute('aria-disabled', !enabled);
}

function showRow(row, workload, week) {
  const { element } = row;
  row.workload = workload;
  element.dataset.state = workload.state;
  element.classList.toggle('unmanaged', !workload.managed);
  write($('.name', element), workload.name);
  write($('.kind', element), `${workload.kind} · ${workload.count}`);
  write($('.state', element), workload.state);
  write($('.next', element), workload.outlook);
  write($('.reason', element), workload.reason);
  write($('.warning', element), (workload.warnings ?? []).join('\n'));
  for (const action of ['wake', 'sleep']) enable(element, action, !workload.excluded);
  enable(element, 'resume', workload.override?.source === 'workload');

  const spans = week.spans(workload.timeline), drawing = JSON.stringify(spans), track = $('.track', element);
  track.ariaLabel = workload.outlook || 'no change ahead';
  if (row.drawing !== drawing) track.replaceChildren(...week.bars(spans));
  row.drawing = drawing;
}

function filter() {
  const terms = $('#filter').value.toLowerCase().split(/\s+/), inView = views[$('#views :checked').value];
  const matches = (w) => inView(w) && terms.every((term) => `${w.namespace}/${w.ref} ${w.state} ${w.reason}`.toLowerCase().includes(term));
  for (const section of sections.values()) {
    const rows = [...section.rows.values()];
    for (const row of rows) row.element.hidden = !matches(row.workload);
    section.element.hidden = rows.every((row) => row.element.hidden);
  }
  write($('#empty'), $('section:not([hidden])') ? '' : sections.size ? 'No workload matches.' : 'There are no workloads here.');
}

async function act(button) {
  const { action } = button.dataset, { namespace, ref } = button.parentElement.dataset, subject = ref || `All of ${namespace}`;
  if (button.ariaDisabled === 'true' || button.ariaBusy === 'true') return;
  if (!ref && action === 'sleep' && !confirm(`Put all of ${namespace} to sleep?`)) return;
  button.ariaBusy = 'true';
  try {
    const { outcome, warnings } = await ask('override', { action, namespace, ref, for: $('#length').value });
    toast([`${subject}: ${outcome}`, ...warnings ?? []].join('\n'), Boolean(warnings));
  } catch (error) {
    toast(error.message, true);
  }
  await refresh();
  button.ariaBusy = 'false';
}

// A toast about trouble stays until it is dismissed.
function toast(text, isTrouble = false) {
  clearTimeout(toastTimer);
  write($('#toast'), text.trim());
  $('#toast').classList.toggle('trouble', isTrouble);
  if (text && !isTrouble) toastTimer = setTimeout(toast, TOAST_MS, '');
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === 'Escape') {
    toast('');
  } else if (event.key === '/' && target.id !== 'filter') {
    event.preventDefault();
    $('#filter').select();
  } else if (step && (target.dataset.action || target.id === 'filter')) {
    event.preventDefault();
    const buttons = document.querySelectorAll(`[data-action=${target.dataset.action ?? 'wake'}]:not([hidden] *)`), column = [$('#filter'), ...buttons];
    column[column.indexOf(target) + step]?.focus();
  }
}

$('#namespaces').addEventListener('click', ({ target }) => target.dataset.action && act(target));
$('#toast').addEventListener('click', () => toast(''));
$('#filter').addEventListener('input', filter);
$('#views').addEventListener('change', filter);
document.addEventListener('keydown', onKey);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
addEventListener('hashchange', () => { takeKey(); refresh(); });
takeKey();
refresh();
