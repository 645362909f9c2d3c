import { expect, it } from 'vitest';
import { resource, tryPolicies } from '../../../src/engine/testing/index.js';
import { fields } from '../../../src/index.js';
import { namesOf, reasonsOf } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { appliedByKubectl } from '../../support/sync.ts';

const KEY = 'storageclass.kubernetes.io/is-default-class';
const storageClass = (name, annotations) =>
  resource('storage.k8s.io/v1', 'StorageClass', name, { provisioner: 'disk' }, { namespace: '', annotations });
const [standard, premium] = [storageClass('standard', { [KEY]: 'true' }), storageClass('premium')];
const setting = (name, path, value) =>
  fields({ name, match: { kinds: ['StorageClass'], names: [name] }, set: { [path]: value } });
const [promote, demote] = [
  setting('premium', `metadata.annotations["${KEY}"]`, 'true'),
  setting('standard', `metadata.annotations["${KEY}"]`, 'false'),
];
const beta = storageClass('standard', { 'storageclass.beta.kubernetes.io/is-default-class': 'true' });

it.each([
  ['delivers both changes', [promote, demote], [standard, premium], ['premium', 'standard'], {}],
  ['delivers the first default', [promote], [storageClass('standard'), premium], ['premium'], {}],
  ['lets a cluster give up its default', [demote], [standard, premium], ['standard'], {}],
  [
    'passes another change to one of two defaults',
    [setting('premium', 'allowVolumeExpansion', true)],
    [standard, storageClass('premium', { [KEY]: 'true' })],
    ['premium'],
    {},
  ],
  ['holds a second default', [promote], [standard, premium], [], { premium: 'second-default' }],
  ['knows the older annotation', [promote], [beta, premium], [], { premium: 'second-default' }],
  [
    'holds the new default with the old',
    [promote, demote],
    [appliedByKubectl(standard), premium],
    [],
    { premium: 'depends-on-held', standard: 'kubectl-applied' },
  ],
  [
    'holds the old default with the new',
    [promote, demote],
    [standard, appliedByKubectl(premium)],
    [],
    { premium: 'kubectl-applied', standard: 'depends-on-held' },
  ],
])('%s', (_, policies, state, changed, held) => {
  const { plan } = tryPolicies(policies, state);
  expect([namesOf(plan.changes), reasonsOf(plan)]).toEqual([changed, held]);
});

it('finds the old default in a snapshot, although no policy selects it', async () => {
  const set = { [`metadata.annotations["${KEY}"]`]: 'true' };
  const project = newProject({ 'raw.json': listOf(standard, premium, storageClass('unrelated')) });
  project.policies({ name: 'premium', rule: 'fields', match: promote.match, set });
  await project.succeed('snapshot', '--state=raw.json', '--cluster=prod');
  expect(JSON.stringify(project.files('snapshots'))).not.toContain('unrelated');
  expect(reasonsOf(await project.plan())).toEqual({ premium: 'second-default' });
});
