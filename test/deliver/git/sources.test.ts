import { symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { boundClaim, statefulSet } from '../../../src/engine/testing/index.js';
import { tidbCluster } from '../../support/operators.ts';
import {
  agent,
  CONTAINERS,
  DEDICATED,
  MAINTENANCE,
  podSpecOf,
  reasonsOf,
  retain,
  tolerate,
} from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { appliedByKubectl, synced, trackedBy } from '../../support/sync.ts';

const SOURCE = `# The shop's database.
apiVersion: v1
kind: Service
metadata: {name: db}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
      - name: db
        image: postgres:16
      - name: agent
        image: 'registry.example.com/agent:1.0'   # the sidecar
`;
const FILE = 'apps/shop/db.yaml';
const SHOP = { owner: 'shop', path: 'apps/shop' };
const bumped = SOURCE.replace('agent:1.0', 'agent:2.0');
const tracked = (options = {}) =>
  statefulSet('db', { containers: CONTAINERS, annotations: trackedBy('shop', 'db', options.namespace), ...options });
const shop = (files = {}, source = SHOP) =>
  newProject({ 'trueup.yaml': { sources: [source] }, [FILE]: SOURCE, ...files })
    .state(tracked())
    .policies(agent());

describe('a policy that objects only to the object in Git', () => {
  const byTag = { name: 'agent', rule: 'containerImage', container: 'agent', tag: '2.0' };
  const withImage = (version) => shop({ [FILE]: SOURCE.replace('agent:1.0', `agent:${version}`) }).policies(byTag);

  it.each([
    ['%tag%', 'not an image reference'],
    [`1.0@sha256:${'a'.repeat(64)}`, 'pinned by digest'],
  ])('is held for the version %s', async (version, cause) => {
    const project = withImage(version);
    const before = project.read(FILE);
    const { changes, held } = await project.plan();
    await project.synth();
    expect(changes).toEqual([]);
    expect(held).toMatchObject([{ reason: 'policy', message: expect.stringContaining(cause) }]);
    expect(project.read(FILE)).toBe(before);
  });

  it('is delivered for a version that it can correct', async () => {
    const project = withImage('1.5');
    await project.synth();
    expect(project.read(FILE)).toBe(bumped);
  });

  it('is pending if it reports the same of every version, and Git has a value that it accepts', async () => {
    const policy = `import { definePolicy } from 'trueup';
      export default definePolicy({
        name: 'recent',
        match: { kinds: ['StatefulSet'] },
        correct({ spec }, _cluster, context) {
          context.report('It has an agent.');
          const agent = spec.template.spec.containers.find(({ name }) => name === 'agent');
          if (agent.image.endsWith(':1.0')) agent.image = 'registry.example.com/agent:2.0';
        },
      });`;
    const files = { 'trueup.yaml': { sources: [SHOP] }, 'policies/recent.ts': policy };
    const project = newProject({ ...files, [FILE]: SOURCE.replace('agent:1.0', 'agent:3.0') }).state(tracked());
    const { changes, held } = await project.plan();
    expect([changes.map(({ status }) => status), held]).toEqual([['pending'], []]);
  });
});

describe('plain YAML', () => {
  it.each(['\n', '\r\n'])('gets a one-line diff for an image, with line ends %j, and then settles', async (newline) => {
    const project = shop({ [FILE]: SOURCE.replaceAll('\n', newline) });
    expect((await project.trueup('synth', '--check')).stdout).toContain(`changed ${FILE}`);
    await project.synth();
    expect(project.read(FILE)).toBe(bumped.replaceAll('\n', newline));
    expect(project.manifests()).toEqual({});
    expect((await project.plan()).changes).toMatchObject([{ route: 'source', status: 'pending', restarts: 3 }]);

    await project
      .state(tracked({ containers: { ...CONTAINERS, agent: 'registry.example.com/agent:2.0' } }))
      .succeed('synth', '--check');
    expect((await project.plan()).changes).toEqual([]);
  });

  it('is corrected by what it says, since Git may be ahead', async () => {
    const ahead = `${SOURCE.replace('registry.example.com', 'mirror.example.com')}      tolerations:\n      - {key: spot, operator: Exists}\n`;
    const project = shop({ [FILE]: ahead })
      .state(tracked({ tolerations: [DEDICATED, MAINTENANCE] }))
      .policies(agent(), tolerate());
    await project.synth();
    expect(project.read(FILE)).toBe(
      `${ahead.replace('agent:1.0', 'agent:2.0')}      - key: maintenance\n        operator: Exists\n        effect: NoSchedule\n`,
    );
  });

  it.each([
    [
      'a shared anchor',
      SOURCE.replace("image: 'reg", "image: &agent 'reg").concat('      - {name: twin, image: *agent}\n'),
      'other-app',
      /YAML anchor/,
    ],
    ['SOPS', `${SOURCE}sops: {mac: 'ENC[x]'}\n`, 'other-app', /SOPS/],
    ['a header that forbids it', `---\n# Made by a script. DO NOT EDIT.\n${SOURCE}`, 'other-app', /generated/],
    ['a template', SOURCE.replace('postgres:16', '{{ .Values.image }}:{{ .Values.tag }}'), 'not-rendered', /template/],
    ['a variable', SOURCE.replace('agent:1.0', `agent:\${AGENT_TAG}`), 'other-app', /variable/],
    ['UTF-16', Buffer.from(`\ufeff${SOURCE}`, 'utf16le'), 'other-app', /not UTF-8/],
  ])('with %s is never edited', async (_, text, reason, message) => {
    const project = shop({ [FILE]: text }).policies(
      agent(undefined, { tag: undefined, image: 'registry.example.com/agent:2.0' }),
    );
    const before = project.files('apps');
    await project.synth();
    expect(project.files('apps')).toEqual(before);
    expect((await project.plan()).held).toMatchObject([{ reason, message: expect.stringMatching(message) }]);
  });

  it.each(['a path', 'a link'])('is not edited through %s that leaves the repository', async (way) => {
    const outside = newProject({ 'db.yaml': SOURCE });
    const project = shop(
      { [FILE]: null, 'apps/shop/README': '' },
      way === 'a path' ? { ...SHOP, path: outside.directory } : SHOP,
    );
    symlinkSync(outside.path('db.yaml'), project.path(FILE));
    await project.synth();
    expect(outside.read('db.yaml')).toBe(SOURCE);
    expect(reasonsOf(await project.plan())).toEqual({ db: 'not-rendered' });
  });

  it("takes an operator's resource and a pipeline's object, but not the volumes beside them", async () => {
    const tidb =
      'apiVersion: pingcap.com/v1alpha1\nkind: TidbCluster\nmetadata: {name: basic}\nspec:\n  pvReclaimPolicy: Delete\n';
    const project = shop({ 'apps/shop/tidb.yaml': tidb }, { match: { namespaces: ['default'] }, path: 'apps/shop' });
    project.state(
      appliedByKubectl(tracked({ annotations: {}, replicas: 1, spec: { volumeClaimTemplates: undefined } })),
      tidbCluster('basic', { pvReclaimPolicy: 'Delete' }),
      boundClaim('data'),
    );
    await project.policies(agent(), retain(), { name: 'tidb', rule: 'tidbReclaimPolicy', policy: 'Retain' }).synth();
    expect(project.files('apps/shop')).toEqual({ 'db.yaml': bumped, 'tidb.yaml': tidb.replace('Delete', 'Retain') });
    expect(Object.keys(project.manifests())).toEqual(['default/volumes/persistentvolume_pv-default-data.yaml']);
  });

  it('gets what an overlay wrote, even if the file was exported with our annotations', async () => {
    const untracked = tracked({ annotations: {} });
    const stamp =
      "export default { name: 'stamp', match: { kinds: ['StatefulSet'] }, correct({ spec }) { spec.template.metadata.annotations = { stamp: 'one' }; } };";
    const project = shop({ 'policies/stamp.ts': stamp }).state(untracked);
    await project.synth();
    const [live] = synced(project, untracked);
    Object.assign(live.metadata.annotations, trackedBy('shop', 'db'));
    await project.write({ 'policies/stamp.ts': null }).state(live).synth();
    expect(project.read(FILE)).toBe(
      bumped.replace('{labels: {app: db}}', '{labels: {app: db}, annotations: { stamp: one }}'),
    );
    expect(project.manifests()).toEqual({});
  });

  it('waits for its wave', async () => {
    const project = shop({ 'trueup.yaml': { sources: [SHOP], rollout: { maxWorkloads: 1 } } });
    await project.state(tracked(), statefulSet('a', { containers: CONTAINERS })).synth();
    expect(project.read(FILE)).toBe(SOURCE);
  });
});

describe('a shared file', () => {
  const fleet = (files = {}) =>
    shop({ 'snapshots/staging.json': listOf(tracked()), ...files }, { ...SHOP, clusters: ['prod', 'staging'] });

  it('is edited if every cluster wants the value', async () => {
    const project = fleet();
    await project.synth();
    expect(project.read(FILE)).toBe(bumped);
  });

  it("takes the common policy, and holds staging's", async () => {
    const project = fleet().policies(agent(), tolerate(MAINTENANCE, { match: { clusters: ['staging'] } }));
    expect((await project.synth()).stdout).toMatch(/shared-source[\s\S]*deploys in cluster prod/);
    expect(project.read(FILE)).toBe(bumped);
  });

  it.each([
    [
      'the clusters want different values',
      () =>
        fleet().policies(
          ...['prod', 'staging'].map((name, i) => agent(`${i + 2}.0`, { name, match: { clusters: [name] } })),
        ),
      [],
    ],
    ['only one cluster is in the run', fleet, ['--cluster', 'staging']],
    [
      'it also deploys an unselected namespace',
      () =>
        shop()
          .state(tracked(), tracked({ namespace: 'other' }))
          .policies(agent('2.0', { match: { namespaces: ['other'] } })),
      [],
    ],
    ['another owner deploys it', () => shop({ 'trueup.yaml': { sources: [SHOP, { ...SHOP, owner: 'twin' }] } }), []],
    [
      'a cluster without a state deploys it',
      () => shop({ 'trueup.yaml': { sources: [{ ...SHOP, clusters: ['prod', 'eu'] }] } }),
      [],
    ],
  ])('is left alone if %s', async (_, make, flags) => {
    const project = make();
    const before = project.files('apps');
    await project.synth(...flags);
    expect(project.files('apps')).toEqual(before);
    expect(reasonsOf(await project.plan(...flags))).toEqual({ db: 'shared-source' });
  });

  it('is taken to deploy every cluster if its entry lists none', async () => {
    const plan = await shop({ 'snapshots/staging.json': listOf(tracked()) }).plan('--cluster', 'prod');
    expect(reasonsOf(plan)).toEqual({ db: 'shared-source' });
  });

  it('gets the toleration that both clusters want, although one wants a second', async () => {
    const project = fleet().policies(tolerate(), tolerate(DEDICATED, { match: { clusters: ['staging'] } }));
    await project.synth();
    expect(podSpecOf(readKubernetesYaml(project.read(FILE))[1]).tolerations).toEqual([MAINTENANCE]);
    const { clusters } = JSON.parse((await project.succeed('plan', '--format=json')).stdout);
    expect(clusters[1].held).toMatchObject([{ reason: 'shared-source', policies: ['tolerate-dedicated'] }]);
  });
});
