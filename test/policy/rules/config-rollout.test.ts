import { describe, expect, it } from 'vitest';
import { configMap, resource, statefulSet, testPolicy, tryPolicies } from '../../../src/engine/testing/index.js';
import { configRollout } from '../../../src/index.js';
import { mounting } from '../../support/operators.ts';
import { newProject } from '../../support/project.ts';
import { synced } from '../../support/sync.ts';

const DB = 'StatefulSet/default/db';
const BASELINE = 'metadata.annotations["trueup/config-baseline"]';
const policy = configRollout({ name: 'config' });
const settings = (data) => configMap('settings', data);
const using = (container, podSpec = {}) =>
  statefulSet('db', { podSpec: { containers: [{ name: 'db', image: 'postgres:16', ...container }], ...podSpec } });
const mounted = statefulSet('db', { podSpec: mounting('settings') });

testPolicy(policy, [
  {
    name: 'records a baseline, and restarts nothing',
    state: [mounted, settings({ a: '1' })],
    corrections: { [DB]: { [BASELINE]: '3d95216a:5864ff395d7db7af4e8a75ca' } },
  },
  {
    name: 'rolls when the content differs from the baseline',
    state: [
      statefulSet('db', {
        podSpec: mounting('settings'),
        annotations: { 'trueup/config-baseline': '3d95216a:5864ff395d7db7af4e8a75ca' },
      }),
      settings({ a: '2' }),
    ],
    corrections: {
      [DB]: {
        [BASELINE]: '3d95216a:5864ff39344b149f7c052870',
        'spec.template.metadata.annotations["trueup/config-digest"]': '49447d95c1474b86',
      },
    },
  },
  {
    name: 'takes a missing ConfigMap for unknown',
    state: [mounted],
    findings: { [DB]: 'It needs ConfigMap settings, which is not in the state, so it is left alone.' },
  },
  {
    name: 'skips what Reloader rolls',
    state: [
      statefulSet('db', { podSpec: mounting('settings'), annotations: { 'reloader.stakater.com/auto': 'true' } }),
      settings({}),
    ],
    selectsNothing: true,
  },
  {
    name: "skips what a chart's checksum rolls",
    state: [
      statefulSet('db', {
        spec: { template: { metadata: { annotations: { 'checksum/config': 'abc' } }, spec: mounting('settings') } },
      }),
      settings({}),
    ],
    selectsNothing: true,
  },
]);

/** The change that follows once the baseline of one configuration has been synced and the configuration is replaced. */
function changeAfter(workload, before, after, options = {}, rule = policy) {
  const [baselined] = tryPolicies(rule, [workload, before]).synced;
  return tryPolicies(rule, [baselined, after], options).plan.changes[0];
}

describe('what counts as a change', () => {
  const key = { name: 'settings', key: 'a' };
  const projected = {
    volumes: [
      { name: 'all', projected: { sources: [{ configMap: { name: 'settings', items: [{ key: 'a', path: 'a' }] } }] } },
    ],
  };
  it.each([
    ['a mounted volume', mounted, true],
    ['envFrom', using({ envFrom: [{ configMapRef: { name: 'settings' } }] }), true],
    [
      'an init container',
      using({}, { initContainers: [{ name: 'init', image: 'x', envFrom: [{ configMapRef: { name: 'settings' } }] }] }),
      true,
    ],
    ['valueFrom', using({ env: [{ name: 'A', valueFrom: { configMapKeyRef: key } }] }), false],
    ['a projected volume with items', using({ volumeMounts: [{ name: 'all', mountPath: '/etc' }] }, projected), false],
  ])('through %s', (_, workload, usesEveryKey) => {
    expect(changeAfter(workload, settings({ a: '1', b: '1' }), settings({ a: '2', b: '1' }))?.restarts).toBe(3);
    expect(changeAfter(workload, settings({ a: '1', b: '1' }), settings({ a: '1', b: '2' }))?.restarts).toBe(
      usesEveryKey ? 3 : undefined,
    );
  });

  it('includes binaryData and a redacted value, and names the ConfigMap and its containers', () => {
    const binary = (bytes) => ({ ...settings({}), binaryData: { blob: bytes } });
    expect(changeAfter(mounted, binary('AA=='), binary('AQ=='))?.notes).toEqual([
      'ConfigMap settings changed; it is used by db.',
    ]);
    expect(changeAfter(mounted, settings({ password: 'one' }), settings({ password: 'two' }))?.restarts).toBe(3);
  });

  it('includes an optional ConfigMap that appears', () => {
    expect(
      changeAfter(using({ envFrom: [{ configMapRef: { name: 'settings', optional: true } }] }), [], settings({}))
        ?.restarts,
    ).toBe(3);
  });

  it('leaves out a ConfigMap that the workload has only now started to use', () => {
    const [baselined] = tryPolicies(policy, [mounted, settings({})]).synced;
    baselined.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'more' } }];
    expect(tryPolicies(policy, [baselined, settings({}), configMap('more', {})]).plan.changes).toMatchObject([
      { restarts: 0 },
    ]);
  });

  it('includes a Secret only when asked, and not a new hash key', () => {
    const workload = using({ envFrom: [{ secretRef: { name: 'login' } }] });
    const login = (password) => resource('v1', 'Secret', 'login', { data: { password: btoa(password) } });
    const withSecrets = configRollout({ name: 'config', secrets: true });
    expect(changeAfter(workload, login('one'), login('two'))).toBeUndefined();
    expect(changeAfter(workload, login('one'), login('two'), {}, withSecrets)?.restarts).toBe(3);
    expect(changeAfter(workload, login('one'), login('one'), { hashKey: 'new' }, withSecrets)?.restarts).toBe(0);
    expect(() => tryPolicies(withSecrets, [workload, login('one')], { hashKey: '' })).toThrow(/set TRUEUP_HASH_KEY/);
  });
});

it.each(['fresh', 'stale'])('rolls once for a change, a second change and a revert, on %s snapshots', async (age) => {
  const project = newProject().policies({ name: 'config', rule: 'configRollout' });
  const digests = [];
  let workload = mounted;
  for (const value of ['a', 'a', 'b', 'b', 'c', 'a', 'a']) {
    await project.state(workload, settings({ value })).synth();
    if (age === 'fresh') [workload] = synced(project, workload);
    digests.push(project.manifest('db').spec.template?.metadata.annotations['trueup/config-digest']);
  }
  expect(digests.map((digest, i) => digest !== digests[i - 1])).toEqual([false, false, true, false, true, true, false]);
});
