// "What still runs?" of a namespace that is asleep. It costs a list of Pods, so it is asked for only while it is open.
import { ask, Poll } from './api.js';
import { $, make, redraw, say, table } from './dom.js';
import * as words from './words.js';

const REFRESH_MS = 10_000;

export function followWhileOpen(details, namespace) {
  let poll;
  const refresh = async () => {
    // Its namespace has woken, or the filter has taken it off the board. Closing it ends the poll.
    if (!details.checkVisibility()) {
      details.open = false;
      return;
    }
    const answer = await ask('running', { query: { namespace } }).catch((error) => ({ failure: error.message }));
    redraw($('div', details), answer, () => draw(answer));
  };
  details.addEventListener('toggle', () => {
    poll?.stop();
    if (!details.open) return;
    redraw($('div', details), null, () => [make('p', '', 'Looking…')]);
    poll = new Poll(REFRESH_MS, refresh);
  });
}

function draw({ groups = [], warnings = [], notes = [], failure }) {
  const paragraph = (text, tone) => say(make('p'), { words: text, tone });
  if (failure) return [paragraph(words.sentence(failure), 'alarming')];
  if (groups.length + notes.length === 0) return [paragraph('Nothing: no Pod is left, or the last are ending.', 'done')];
  const lines = groups.map(({ name, pods, cpu, memory, why }) => [name, pods, cpu, memory, why]);
  return [
    ...(lines.length > 0 ? [table(['Still running', 'Pods', 'CPU', 'Memory', 'Why'], lines)] : []),
    ...warnings.map((warning) => paragraph(warning, 'alarming')),
    ...notes.map((note) => paragraph(words.sentence(note), 'notable')),
  ];
}
