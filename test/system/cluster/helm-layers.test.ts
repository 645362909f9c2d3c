import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { application, appliedBy, editsBy, gitOpsProject, scripted } from '../../support/gitops.ts';
import { agent, agentImageOf, DEDICATED, MAINTENANCE, podSpecOf, SPOT, tolerate } from '../../support/policies.ts';
import { helmTemplate } from './lab/builds.ts';

const [BASE, STAGING] = ['values/base.yaml', 'values/staging.yaml'];
const TEMPLATE = `apiVersion: apps/v1
kind: StatefulSet
metadata: { name: {{ .Release.Name }} }
spec:
  serviceName: db
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata: { labels: { app: {{ .Release.Name }} } }
    spec:
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: db
          image: postgres:{{ .Values.version }}
          env: {{ toJson .Values.env }}
          resources: { requests: { memory: {{ .Values.memory }} } }
          volumeMounts: [{ name: data, mountPath: /data }]
        - name: agent
          image: {{ .Values.agent.repository }}:{{ .Values.agent.tag }}
  volumeClaimTemplates: [{ metadata: { name: data } }]
`;
const DEFAULTS = {
  version: '16.1',
  memory: '64Mi',
  tolerations: [],
  env: [],
  agent: { repository: 'registry.example.com/agent', tag: '1.0' },
};
const ZONE = { name: 'ZONE', value: 'a' };
const IN_BASE = { memory: '128Mi', tolerations: [DEDICATED], env: [ZONE], agent: { tag: '1.1' } };
const only = (name) => ({ match: { kinds: ['StatefulSet'], names: [name] } });
const fields = (name, options) => ({ name, rule: 'fields', ...only('staging'), ...options });
const DB = 'spec.template.spec.containers[db]';
const FLOOR = fields('floor', { atLeast: { [`${DB}.resources.requests.memory`]: '512Mi' } });
const TOLERATE = tolerate(MAINTENANCE, only('staging'));
const AGENT = agent('2.0', only('staging'));

/** Two releases over one base. The policies have been synthesized and synced. */
async function corrected(...policies) {
  const apps = ['staging', 'prod'].map((name) =>
    application(name, { path: 'chart', helm: { valueFiles: ['../values/base.yaml', `../values/${name}.yaml`] } }),
  );
  const project = gitOpsProject({
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'db', version: '1.0.0' },
    'chart/values.yaml': DEFAULTS,
    'chart/templates/db.yaml': TEMPLATE,
    [BASE]: IN_BASE,
    [STAGING]: 'site: staging\n',
    'values/prod.yaml': 'site: prod\n',
  });
  const built = (name) =>
    helmTemplate(project, name, 'chart', ['--no-hooks', `--values=${BASE}`, `--values=values/${name}.yaml`]);
  Object.assign(project, {
    staysEdited: true,
    staging: () => built('staging')[0],
    sync: () => project.state(apps.map((app) => [app, appliedBy(app, built(app.metadata.name))])),
    changeBase: (values) => project.write({ [BASE]: { ...parse(project.read(BASE)), ...values } }),
    check: async () => (await project.trueup('synth', '--check')).code,
  });
  await editsBy(project.sync().policies(...policies));
  expect(await project.sync().check()).toBe(0);
  return project;
}

const memoryIn = (project) => podSpecOf(project.staging()).containers[0].resources.requests.memory;
const messagesOf = ({ findings }) => findings.map(({ message }) => message);

describe('a Helm value of ours, once the base changes,', () => {
  it('gives way to a higher floor and takes in a new toleration, and the check fails until then', async () => {
    const project = await corrected(FLOOR, TOLERATE);
    expect(await project.changeBase({ memory: '2Gi', tolerations: [DEDICATED, SPOT] }).check()).toBe(1);
    expect(await project.plan()).toMatchObject({
      changes: [{ object: { name: 'staging' }, file: STAGING, restarts: 1 }],
      findings: [],
    });
    expect(Object.keys(await editsBy(project))).toEqual([STAGING]);
    expect(parse(project.read(STAGING))).toEqual({ site: 'staging', tolerations: [DEDICATED, SPOT, MAINTENANCE] });
    expect(await project.sync().check()).toBe(0);
    await project.write({ policies: null }).succeed('undo', FLOOR.name, TOLERATE.name);
    expect(project.read(STAGING)).toBe('site: staging\n');
  });

  it('stays as it is if the change is not under it', async () => {
    const project = await corrected(FLOOR, AGENT);
    expect(await project.changeBase({ env: [], agent: { tag: '1.1', repository: 'mirror/agent' } }).check()).toBe(0);
    expect(await project.changeBase({ memory: '512Mi' }).policies().check()).toBe(0);
  });

  it('overrides it, with a finding, while its policy does, and gives way once that is deleted', async () => {
    const project = await corrected(FLOOR);
    expect(await project.changeBase({ memory: '256Mi' }).check()).toBe(1);
    expect(messagesOf(await project.plan())).toEqual([expect.stringContaining(`our value in ${STAGING} overrides`)]);
    expect(await editsBy(project)).toEqual({});
    expect(await project.policies().check()).toBe(0);
    await editsBy(project.changeBase({ memory: '300Mi' }));
    expect(memoryIn(project)).toBe('300Mi');
  });

  it("follows the chart's own default, and a tag after its repository has moved", async () => {
    const project = await corrected(AGENT);
    project.write({ 'chart/values.yaml': { ...DEFAULTS, agent: { repository: 'mirror/agent', tag: '3.0' } } });
    await editsBy(project.changeBase({ agent: {} }).policies());
    expect(agentImageOf(project.staging())).toBe('mirror/agent:3.0');
  });

  it('loses a toleration that it only repeated, and keeps its own without a policy', async () => {
    const project = await corrected(TOLERATE);
    await editsBy(project.changeBase({ tolerations: [] }).policies());
    expect(podSpecOf(project.staging()).tolerations).toEqual([MAINTENANCE]);
  });

  it('follows the entries of a list that it repeats, unless its owner has edited those', async () => {
    const project = await corrected(fields('zone', { set: { [`${DB}.env[TZ].value`]: 'UTC' } }));
    const [TZ, LEVEL] = [
      { name: 'TZ', value: 'UTC' },
      { name: 'LEVEL', value: 'debug' },
    ];
    for (const env of [[{ ...ZONE, value: 'b' }, LEVEL], [LEVEL]]) {
      expect(await project.changeBase({ env }).check()).toBe(1);
      await editsBy(project.policies());
      expect(podSpecOf(project.sync().staging()).containers[0].env).toEqual([...env, TZ]);
    }
    expect(await project.write({ [STAGING]: project.read(STAGING).replace('debug', 'info') }).check()).toBe(0);
  });

  it('is left to its owner, who has edited the line', async () => {
    const project = await corrected(FLOOR);
    project.write({ [STAGING]: project.read(STAGING).replace('512Mi', '1Gi') });
    expect(await editsBy(project.changeBase({ memory: '2Gi' }))).toEqual({});
  });

  it('waits for a run that may restart', async () => {
    const project = await corrected(FLOOR, TOLERATE);
    project.changeBase({ memory: '2Gi', tolerations: [DEDICATED, SPOT] });
    const record = project.files();
    expect(await editsBy(project, '--no-restarts')).toEqual({});
    expect(project.files()).toEqual(record);
    await editsBy(project);
    expect(memoryIn(project)).toBe('2Gi');
  });

  it('never lets a database go back a version', async () => {
    const project = await corrected({
      name: 'pg',
      rule: 'containerImage',
      container: 'db',
      tag: '17.2',
      ...only('staging'),
    });
    expect(await project.changeBase({ version: '16.4' }).policies().check()).toBe(1);
    expect(await editsBy(project)).toEqual({});
    expect(messagesOf(await project.plan())).toEqual([expect.stringContaining('would go back')]);
  });

  it('does not take an edit of ours for that of the owner', async () => {
    const project = await corrected(AGENT);
    expect(Object.keys(await editsBy(project.policies(agent('3.0', { name: 'other', ...only('prod') }))))).toEqual([
      BASE,
    ]);
    expect(await editsBy(project.sync())).toEqual({});
  });
});

describe('a Helm value that feeds two workloads and a hook', () => {
  const HOOK = `apiVersion: batch/v1
kind: Job
metadata: { name: migrate, annotations: { helm.sh/hook: pre-upgrade } }
spec:
  template: { spec: { containers: [{ name: db, image: db, resources: { requests: { memory: {{ .Values.memory }} } } }] } }
`;
  async function shared(settings) {
    const project = await corrected();
    project.write({
      'chart/templates/replica.yaml': TEMPLATE.replaceAll('Name }}', 'Name }}-replica'),
      'chart/templates/hook.yaml': HOOK,
    });
    await editsBy(project.sync().policies({ ...FLOOR, ...only('staging*') }));
    const all = { ...parse(project.read('trueup.yaml')), ...settings };
    return project.sync().changeBase({ memory: '2Gi' }).write({ 'trueup.yaml': all });
  }

  it('gives way for all', async () => {
    const project = await shared();
    expect((await project.plan()).changes).toHaveLength(2);
    expect(await editsBy(project)).toEqual({ [STAGING]: ['-memory: "512Mi"'] });
  });

  it('gives way for both together, once a smaller wave is empty', async () => {
    const project = await shared({ rollout: { maxWorkloads: 1 } });
    expect(await project.plan()).toMatchObject({ changes: [{}, {}], findings: [], waiting: [] });
    expect(await editsBy(project)).toEqual({ [STAGING]: ['-memory: "512Mi"'] });
  });

  it('stays, and fails the check, if one of them is in a later stage', async () => {
    const stages = [{ name: 'first', match: { names: ['staging'] } }, { name: 'rest' }];
    const project = await shared({ rollout: { stages } });
    const [app, database, ...rest] = JSON.parse(project.read('snapshots/prod.json')).items;
    project.state(app, { ...database, status: { replicas: 1 } }, rest);
    expect(await project.check()).toBe(1);
    expect(await editsBy(project)).toEqual({});
    expect(messagesOf(await project.plan())).toEqual([expect.stringContaining('remove our value there')]);
  });
});

describe('a Helm value that 0.2.0 wrote', () => {
  async function upgraded(...policies) {
    const project = await corrected(...policies);
    const [[file, text]] = Object.entries(project.files()).filter(([name]) => name.includes('record/'));
    const record = JSON.stringify(JSON.parse(text), (key, value) => (key === 'below' ? undefined : value));
    expect(`${record}\n`).not.toBe(text);
    return project.write({ [`manifests/${file}`]: `${record}\n` });
  }

  it('changes nothing on the upgrade, and fails the check for a change that it hides', async () => {
    const project = await upgraded(FLOOR, TOLERATE);
    expect(await project.check()).toBe(0);
    expect(await project.changeBase({ memory: '2Gi', tolerations: [DEDICATED, SPOT] }).check()).toBe(1);
    expect(await editsBy(project)).toEqual({});
    const plan = await project.plan();
    expect(plan.changes).toEqual([]);
    expect(messagesOf(plan)).toEqual(Array(2).fill(expect.stringContaining('remove our value there')));
    await editsBy(project.write({ [STAGING]: 'site: staging\n' }));
    expect(parse(project.read(STAGING))).toEqual({ site: 'staging', tolerations: [DEDICATED, SPOT, MAINTENANCE] });
    expect((await project.plan()).findings).toEqual([]);
  });

  it('gives way to the next change, and to an undo', async () => {
    const project = await upgraded(FLOOR, AGENT);
    await editsBy(project.changeBase({ memory: '2Gi', agent: { tag: '1.5' } }));
    await editsBy(project.changeBase({ memory: '3Gi' }));
    expect(memoryIn(project)).toBe('3Gi');
    await project.sync().policies(FLOOR).succeed('undo', AGENT.name);
    expect(project.read(STAGING)).toBe('site: staging\n');
  });
});

it('a key that an undo had to leave goes once the base has been undone too', async () => {
  const project = await corrected(TOLERATE);
  const spot = tolerate(SPOT, only('prod'));
  expect(Object.keys(await editsBy(project.policies(TOLERATE, spot)))).toEqual([BASE]);
  await project.sync().policies(spot).succeed('undo', TOLERATE.name);
  expect(parse(project.read(STAGING)).tolerations).toEqual([DEDICATED]);
  await project.sync().synth();
  await project.policies().succeed('undo', spot.name);
  expect(project.read(STAGING)).toBe('site: staging\n');
  expect(await project.check()).toBe(0);
});

it("an undo puts a removed line back into the chart's own values, where it was", async () => {
  // Inline values can take no null, so the default has to leave the chart.
  const app = application('staging', { path: 'chart', helm: { valuesObject: { site: 'staging' } } });
  const project = gitOpsProject({
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'db', version: '1.0.0' },
    'chart/values.yaml': { ...DEFAULTS, resources: { limits: { memory: '1Gi', cpu: '500m' } } },
    'chart/templates/db.yaml': TEMPLATE.replace(/resources: .*/, 'resources: {{ toJson .Values.resources }}'),
    'argocd/staging.yaml': app,
    ...scripted('no-limit', 'delete pod.containers[0].resources.limits.cpu;'),
  });
  project.state(app, appliedBy(app, helmTemplate(project, 'staging', 'chart', ['--set=site=staging'])));
  // This also undoes the edit, and expects the old bytes.
  expect(await editsBy(project)).toEqual({ 'chart/values.yaml': ['-    cpu: 500m'] });
});
