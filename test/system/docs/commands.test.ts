import { expect, it } from 'vitest';
import { database } from '../../../src/engine/testing/index.js';
import { blocksWith } from '../../support/docs.ts';
import { example } from '../../support/example.ts';
import { listOf } from '../../support/project.ts';

const prints = (text, code = 0) => ({ code, stdout: expect.stringContaining(text) });
/** The command line is understood, and the command gets as far as asking for the cluster. */
const asksKubectl = (where = 'kubeconfig') => ({
  code: 2,
  stdout: '',
  stderr: `error: ${where}: cannot find the context to use: kubectl is not installed, or not on the PATH\n`,
});
const WHOLE_PLAN = 'prod: 13 changes, 6 pod restarts, 9 volumes protected (90 GiB), 1 adopted, 3 held\n';

/** In the example, with no other program on the PATH. Only `verify` finds an earlier output there. */
const RESULTS = {
  audit: prints('could not run. That takes a live cluster'),
  'audit --write': prints('could not run. That takes a live cluster'),
  'audit --live': asksKubectl(),
  'audit --live --write': asksKubectl(),
  init: prints('wrote .github/workflows/trueup.yaml\n'),
  plan: prints(WHOLE_PLAN),
  'plan --fail-on changes,held': prints(WHOLE_PLAN, 1),
  synth: prints(WHOLE_PLAN),
  // The two restarts are those of an edit that the example's apps/ has already.
  'synth --no-restarts': prints('prod: 11 changes, 2 pod restarts, 9 volumes protected (90 GiB), 3 held, 4 waiting\n'),
  'synth --only keep-database-volumes': prints(
    'prod: 9 changes, no restarts, 9 volumes protected (90 GiB), 10 waiting\n',
  ),
  'explain StatefulSet/analytics/metrics': prints(
    'prod: StatefulSet/analytics/metrics\n  Owner: Helm release metrics\n',
  ),
  'pvcs status -n shop': prints('PVCs: 5 out of 5 created, 5 bound, 0 pending, 0 lost\n'),
  'pvcs diff snapshots/prod live --fail-on lost,deleted': asksKubectl(),
  'pvcs wait -l tier=database --timeout 10m': asksKubectl(),
  'rehearse drain node-a node-b --live': asksKubectl(),
  'rehearse upgrade --live': asksKubectl(),
  'rehearse outage --zone eu-west-1a --live': asksKubectl(),
  'rehearse upgrade --selector pool=databases --live': asksKubectl(),
  'rehearse upgrade --selector pool=databases --live --corrected': asksKubectl(),
  'rehearse upgrade --selector pool=databases --live --fail-on unsafe': asksKubectl(),
  'snapshot --state export.json --cluster prod': prints('snapshots/prod: 7 objects,'),
  snapshot: asksKubectl(),
  'snapshot --cluster prod': asksKubectl(),
  'snapshot --cluster prod --rebuilt': asksKubectl(),
  verify: asksKubectl(),
  'verify --cluster prod': asksKubectl(),
  'verify --context prod-ci --cluster prod': asksKubectl('context prod-ci'),
};

it('every command in the docs has its result here', () => {
  const lines = blocksWith('sh', /trueup /).flatMap(({ text }) =>
    [...text.matchAll(/^(?:npx --no )?trueup (.*?) *(?:#.*)?$/gm)].map(([, line]) => line),
  );
  expect(new Set(lines)).toEqual(new Set(Object.keys(RESULTS)));
});

it.each(Object.entries(RESULTS))('trueup %s gives its result', async (line, result) => {
  const orders = database('orders', { namespace: 'shop', labels: { tier: 'database' } });
  const project = example().write({ 'export.json': listOf(orders) });
  if (!line.startsWith('verify')) project.write({ manifests: null });
  project.env.PATH = project.directory;
  expect(await project.trueup(...line.split(' '))).toMatchObject(result);
});
