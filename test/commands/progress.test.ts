import { expect, it } from 'vitest';
import { Terminal } from '../../src/commands/cli/terminal.js';

it('gives a log a line of progress every ten seconds, and a short run none', () => {
  const lines = [];
  let seconds = 0;
  const stderr = { write: (text) => lines.push(text) };
  const terminal = new Terminal({ directory: '.', env: {}, stdout: {}, stderr, now: () => seconds * 1000 });
  for (seconds of [1, 9, 11, 15, 22]) terminal.progress(`At ${seconds}`);
  expect(lines).toEqual(['At 11\n', 'At 22\n']);
});
