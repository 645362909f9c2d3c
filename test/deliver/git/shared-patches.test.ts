import { expect, it } from 'vitest';
import { withSharedPatches } from '../../../src/deliver/git/edits/shared-patches.js';

const PATH = ['spec', 'minReadySeconds'];
const [prod, staging] = [{ files: ['base.yaml', 'prod.yaml'] }, { files: ['base.yaml', 'staging.yaml'] }];
const requestOf = (app, id) => ({ place: { app, id }, path: PATH });
const patchIn = (file) => ({ route: 'patch', edit: { file } });

// Here a tree is the value that every object gets from it.
const prover = {
  readers: { filesOf: ({ files }) => files },
  renderer: {
    build: (_, minReadySeconds) => ({ objects: new Map([['db', { object: { spec: { minReadySeconds } } }]]) }),
  },
};

it.each([
  ['the patch that has given it the value', 0, 'base.yaml'],
  ['no patch if its source has the value', 5, undefined],
])('a request that needed no edit of its own is credited with %s', async (_, unpatched, file) => {
  const request = requestOf(staging, 'db');
  const grants = new Map([
    [requestOf(staging, 'cache'), patchIn('staging.yaml')],
    [requestOf(prod, 'db'), patchIn('base.yaml')],
    [request, { route: 'patch' }],
  ]);
  expect((await withSharedPatches(grants, unpatched, 5, prover)).get(request).edit?.file).toBe(file);
});
