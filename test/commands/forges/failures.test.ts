import { expect, it } from 'vitest';
import { forgeFailure, waitAskedBy } from '../../../src/commands/forges/failures.js';

const call = {
  address: { server: 'https://git.example.com', api: 'https://git.example.com/api', path: 'team/platform' },
  token: 's3cret',
  action: 'list the issues',
  right: 'the scope read:issue',
};

it.each([
  [{ detail: 'ECONNREFUSED' }, '(ECONNREFUSED). https://git.example.com/api cannot be reached'],
  [{ status: 200 }, 'The reply was empty'],
  [{ status: 301 }, 'redirected'],
  [{ status: 401, detail: 'no such\ntoken: s3cret' }, '(HTTP 401: no such token: ***). The token is wrong'],
  [{ status: 403 }, 'it needs the scope read:issue'],
  [{ status: 403, isRateLimit: true, waitMs: 90_000 }, 'rate limit. Run again in 2 min'],
  [{ status: 404 }, 'Check that the token has the scope read:issue'],
  [{ status: 422, detail: 'x'.repeat(500) }, 'x…). The forge refused it'],
  [{ status: 429 }, 'rate limit. Run again later'],
  [{ status: 502, detail: '<html>Bad Gateway</html>' }, '(HTTP 502). The server has failed'],
])('a failed call says what to do: %#', (failure, words) => {
  const { message } = forgeFailure({ ...call, ...failure });
  expect(message).toContain('https://git.example.com/team/platform: could not list the issues');
  expect(message).toContain(words);
});

it('reads Retry-After as seconds or as a date', () => {
  expect(['2', 'Mon, 01 Jan 2001 00:00:00 GMT', 'soon', null].map(waitAskedBy)).toEqual([
    2000,
    0,
    undefined,
    undefined,
  ]);
});
