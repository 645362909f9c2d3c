import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import {
  application,
  appliedBy,
  databaseYaml,
  editsBy,
  gitOpsProject,
  gitRepository,
  kustomization,
  scripted,
} from '../../support/gitops.ts';
import { agent, podSpecOf } from '../../support/policies.ts';
import { listOf } from '../../support/project.ts';
import { helmTemplate, kustomizeBuild } from './lab/builds.ts';
import { eventually, statefulSetManifest, useLab } from './lab/index.ts';

const WORD = 'marmalade';
const ARGS = 'spec.template.spec.containers[db].args';
const NEW_ARGS = ['--config=/etc/db.conf'];
const setArgs = (match) => ({ name: 'text', rule: 'fields', match, set: { [ARGS]: NEW_ARGS } });
const withArgs = (args) => databaseYaml().replace('postgres:16\n', `postgres:16\n          args: ${args}\n`);
const written = (project) => JSON.stringify([project.files('snapshots'), project.files()]);

async function snapshot(project, ...objects) {
  project.env.TRUEUP_HASH_KEY = 'a key that is long enough';
  await project.write({ 'raw.json': listOf(objects) }).succeed('snapshot', '--state=raw.json', '--cluster=prod');
  return project.write({ 'raw.json': null });
}

describe('a patch', () => {
  const apps = ['prod', 'sandbox'].map((name) => application(name, { path: name }, { namespace: name }));
  const sync = (project) =>
    snapshot(
      project,
      apps,
      apps.map((app) => appliedBy(app, kustomizeBuild(project, app.metadata.name))),
    );
  const argsIn = (project) => podSpecOf(kustomizeBuild(project, 'prod')[0]).containers[0].args;
  const patched = async (policies) => {
    const project = gitOpsProject({
      'base/db.yaml': withArgs(`[-a, ${WORD}]`),
      'base/kustomization.yaml': 'resources:\n  - db.yaml\n',
      'prod/kustomization.yaml': 'resources:\n  - ../base\n',
      'sandbox/kustomization.yaml': 'resources:\n  - ../base\n',
      ...policies,
    });
    expect(Object.keys(await editsBy(await sync(project)))).toEqual(['prod/kustomization.yaml']);
    project.commit();
    expect((await (await sync(project)).plan()).changes).toEqual([]);
    expect(written(project)).not.toContain(WORD);
    return project;
  };

  it('that replaces text says when no policy asks for it any more, and an undo gives what the base has by then', async () => {
    const project = await patched({ 'policies/policies.yaml': [setArgs({ namespaces: ['prod'] })] });
    project.policies().write({ 'base/db.yaml': withArgs('[-a, tangerine]') });
    expect((await project.plan()).findings).toMatchObject([{ message: expect.stringContaining('trueup undo text') }]);
    const { stdout } = await project.succeed('undo', 'text');
    expect(project.read('prod/kustomization.yaml')).toBe('resources:\n  - ../base\n');
    expect(written(project) + stdout).not.toContain('tangerine');
  });

  it('that repeats a password follows its change in the base', async () => {
    const body = "const { args } = pod.containers[0]; if (!args.includes('--tls')) args.push('--tls');";
    const project = await patched(scripted('tls', `if (object.metadata.namespace !== 'prod') return; ${body}`));
    const { stdout } = await project.write({ 'base/db.yaml': withArgs('[-a, tangerine]') }).synth();
    expect(argsIn(project)).toEqual(['-a', 'tangerine', '--tls']);
    await project.succeed('synth', '--check');
    expect(written(project) + stdout).not.toMatch(/marmalade|tangerine/);
  });

  it('that adds to a text settles at once, and an undo removes it', async () => {
    const body = "const { args } = pod.containers[0]; if (!args[1].endsWith(',safe')) args[1] += ',safe';";
    const project = await patched(scripted('more', `if (object.metadata.namespace !== 'prod') return; ${body}`));
    await project.succeed('synth', '--check');
    await project.write({ policies: null }).succeed('undo', 'more');
    expect(project.read('prod/kustomization.yaml')).toBe('resources:\n  - ../base\n');
    await project.succeed('synth', '--check');
    expect(await (await sync(project)).plan()).toMatchObject({ changes: [], held: [], findings: [] });
    expect(written(project)).not.toContain(WORD);
  });
});

it('text is replaced from a snapshot in an app that has a variable which trueup cannot read', async () => {
  const app = kustomization('shop', {
    path: 'apps',
    targetNamespace: 'shop',
    postBuild: { substituteFrom: [{ kind: 'Secret', name: 'variables' }] },
  });
  const source = withArgs(`[-a, ${WORD}]`).replace('serviceName: db', 'serviceName: $' + '{SERVICE}');
  const running = parse(source.replace(/\$\{SERVICE\}/, 'db'));
  running.metadata.namespace = 'shop';
  const project = gitOpsProject({ 'apps/db.yaml': source, 'flux/shop.yaml': app }).policies(setArgs());
  await snapshot(project, gitRepository(), app, appliedBy(app, [running]));
  expect(await project.plan()).toMatchObject({ held: [], changes: [{ file: 'apps/db.yaml' }] });
});

describe('a chart', () => {
  const app = application('db', { path: 'chart', helm: { valueFiles: ['../values.yaml'] } });
  const charted = (values) => {
    const project = gitOpsProject({
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'db', version: '1.0.0' },
      'chart/values.yaml': `args: [-a, ${WORD}-default]\n`,
      'chart/templates/db.yaml': withArgs('{{ toJson .Values.args }}'),
      'values.yaml': values,
    });
    project.sync = () =>
      snapshot(project, app, appliedBy(app, helmTemplate(project, 'db', 'chart', ['--values=values.yaml'])));
    return project;
  };

  it.each([
    ["the app's values", `args: [-a, ${WORD}]\n`],
    ["the chart's default", 'size: 1\n'],
  ])('gets text back that %s had', async (_, values) => {
    const project = charted(values).policies(setArgs());
    expect(Object.keys(await editsBy(await project.sync()))).toEqual(['values.yaml']);
    project.commit();
    await project.sync();
    const { stdout } = await project.policies().succeed('undo', 'text');
    expect(project.read('values.yaml')).toBe(values);
    expect(written(project) + stdout).not.toContain(WORD);
  });

  it.each([
    ['a value that reads as an alias', '*Zq7xK2!rest', 'admin: {{ .Values.admin }}', /Zq7/],
    ['a short alias', '*Zq7!xK2rest', 'admin: {{ .Values.admin }}', /Zq7/],
    ['a number', 48151623, '{{ fail (printf "%v is too weak" .Values.admin) }}', /4\.?815/],
    ['a number in a cast', 48151623, '{{ fail (printf "%d is too weak" (int .Values.admin)) }}', /4815/],
    ['a value that reads as a template', 'ab{{Zq7xK2}}', 'admin: {{ tpl .Values.admin . }}', /Zq7/],
    ['a value that reads as a map', '{{Zq7xK2}}', 'admin: {{ .Values.admin }}', /Zq7/],
    ['the start of a value', 'Zq7xK2rest-of-it', '{{ fail (trunc 8 .Values.admin) }}', /Zq7/],
  ])("has no part of %s in helm's complaint", async (_, admin, template, part) => {
    const project = await charted('size: 1\n').policies(agent()).sync();
    project.write({ 'values.yaml': { admin }, 'chart/templates/check.yaml': template });
    const [{ message }] = (await project.plan()).held;
    expect(message).toMatch(/helm says: .*check\.yaml/s);
    expect(message).not.toMatch(part);
  });
});

describe('on a cluster', () => {
  const lab = useLab();
  const { cluster } = lab;

  it('the guard refuses to replace text that has changed since the review, and lets the next manifest through', async () => {
    const project = await lab.project('text');
    const setByHand = (text) => {
      cluster.patch('statefulset', 'db', 'text', {
        spec: { template: { spec: { containers: [{ ...podSpecOf(live()).containers[0], args: ['-a', text] }] } } },
      });
      cluster.patch('configmap', 'settings', 'text', { data: { login: text } });
    };
    const live = () => cluster.get('statefulset', 'db', 'text');
    const texts = () => [podSpecOf(live()).containers[0].args, cluster.get('configmap', 'settings', 'text').data.login];
    cluster.create(statefulSetManifest('db', 'text'), {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'settings', namespace: 'text' },
    });
    setByHand(WORD);
    project.policies(setArgs({ kinds: ['StatefulSet'] }), {
      name: 'login',
      rule: 'fields',
      match: { kinds: ['ConfigMap'], names: ['settings'] },
      set: { 'data.login': 'from-a-file' },
    });
    await project.succeed('snapshot', '--cluster=prod');
    await project.synth();
    // It has the same length.
    setByHand('tangerine');
    const verdict = await project.trueup('verify');
    expect([verdict.code, verdict.stdout.match(/has changed since/g)?.length]).toEqual([1, 2]);
    await project.merge({ failing: ['trueup.prod.workloads', 'trueup.prod.objects'] });
    expect(texts()).toEqual([['-a', 'tangerine'], 'tangerine']);

    await project.succeed('snapshot', '--cluster=prod');
    expect((await project.plan()).changes).toMatchObject([{ status: 'refused' }, { status: 'refused' }]);
    await project.deliver();
    expect(texts()).toEqual([NEW_ARGS, 'from-a-file']);
    await project.succeed('snapshot', '--cluster=prod');
    expect((await project.plan()).changes).toEqual([]);
    expect(project.git('log', '--patch') + written(project) + verdict.stdout).not.toMatch(/marmalade|tangerine/);
  });

  it('verify leaves the old text out of what the API server says', async () => {
    const project = await lab.project('quoted');
    const db = statefulSetManifest('db', 'quoted');
    podSpecOf(db).containers[0].args = [`system/${WORD}@host`];
    const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: 'quoting' }];
    const resourceRules = [
      { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['statefulsets'] },
    ];
    const validations = [
      {
        expression: "object.metadata.namespace != 'quoted'",
        messageExpression: "'it runs ' + oldObject.spec.template.spec.containers[0].args[0]",
      },
    ];
    cluster.create(
      db,
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicy',
        metadata,
        spec: { matchConstraints: { resourceRules }, validations },
      },
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata,
        spec: { policyName: metadata.name, validationActions: ['Deny'] },
      },
    );
    await project.policies(setArgs({ kinds: ['StatefulSet'] })).synth('--live', '--cluster=prod');
    await eventually(async () => expect((await project.trueup('verify')).stdout).toMatch(/it runs <a value>\n/));
  });
});
