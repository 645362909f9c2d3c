import { utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { database } from '../../src/engine/testing/index.js';
import { retain } from '../support/policies.ts';
import { newProject } from '../support/project.ts';

const LOCK = 'manifests/.trueup-lock';
const locked = () =>
  newProject({ [`${LOCK}/stray`]: '' })
    .state(database('db'))
    .policies(retain());

// Root may write to any folder, so here the disk refuses something else: to remove a stale lock.
it('does not wait for a lock that the disk refuses', async () => {
  const project = locked();
  utimesSync(project.path(LOCK), 0, 0);
  expect(await project.trueup('synth')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('cannot write: ENOTEMPTY'),
  });
});

it('waits for the lock of another run', async () => {
  const project = locked();
  const run = project.synth();
  await sleep(1000);
  expect(project.manifests()).toEqual({});
  project.write({ [LOCK]: null });
  await run;
  expect(Object.keys(project.manifests())).toHaveLength(3);
});
