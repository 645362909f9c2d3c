import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import {
  appliedBy,
  editsBy,
  gitOpsProject,
  gitRepository,
  kustomization,
  REPO,
  tolerationLines,
} from '../../support/gitops.ts';
import { MAINTENANCE, podSpecOf, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { kustomizeBuild, renderRelease } from './lab/builds.ts';

// A repository as companies have them: releases in a base, a patch of each for an environment, and a library chart.

const LIBRARY = 'charts/service/charts/library/templates/_workload.tpl';
const WORKLOAD = `{{- define "workload" }}{{ include "stateful" . }}{{ end }}
{{- define "stateful" }}
{{- $own := deepCopy .Values }}
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: {{ .Release.Name }} }
spec:
  serviceName: {{ .Release.Name }}
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata: { labels: { app: {{ .Release.Name }} } }
    spec:
      tolerations: {{ toJson $own.tolerations }}
      terminationGracePeriodSeconds: {{ $own.terminationGracePeriodSeconds | default 30 }}
      containers:
      {{- range $name, $container := $own.containers }}
        - name: {{ $name }}
          image: {{ $container.image }}
          resources: {{ toJson (get $container "resources" | default dict) }}
      {{- end }}
{{- end }}
`;
const CHART = {
  'charts/service/Chart.yaml': { apiVersion: 'v2', name: 'service', version: '1.0.0' },
  'charts/service/values.yaml': { containers: { main: { image: 'example.com/service:1' } } },
  'charts/service/templates/all.yaml': '{{ include "workload" . }}\n',
  'charts/service/charts/library/Chart.yaml': { apiVersion: 'v2', name: 'library', version: '1.0.0', type: 'library' },
  [LIBRARY]: WORKLOAD,
};
const SOURCE = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
const IN_STAGING = { match: { clusters: ['staging'], kinds: ['StatefulSet'] } };
const TOLERATE = tolerate(MAINTENANCE, IN_STAGING);
const floor = (name, path, value) => ({
  name,
  rule: 'fields',
  ...IN_STAGING,
  atLeast: { [`spec.template.spec.${path}`]: value },
});
const GRACE = floor('grace', 'terminationGracePeriodSeconds', 60);
const MEMORY = floor('memory', 'containers[*].resources.requests.memory', '256Mi');
const setting = (name, field, value) => ({
  name,
  rule: 'fields',
  ...IN_STAGING,
  set: { [`spec.template.spec.${field}`]: value },
});

const release = (name, spec) => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name, namespace: 'shop' },
  spec,
});

function stateOf(project, environment) {
  const apps = kustomization('apps', { path: `apps/${environment}` });
  const releases = kustomizeBuild(project, `apps/${environment}`);
  const workloads = releases.flatMap((one) => appliedBy(one, renderRelease(project, one, 'charts/service')));
  return [gitRepository(), apps, ...appliedBy(apps, releases), ...workloads];
}

function company({ names = ['web'], hasPatches = true, snapshots = ['staging', 'prod'], files = {}, chart = {} } = {}) {
  const spec = { chart: { spec: { chart: 'charts/service', sourceRef: SOURCE, ...chart } } };
  const overlays = ['staging', 'prod'].flatMap((environment) => [
    [
      `apps/${environment}/kustomization.yaml`,
      { resources: ['../base'], patches: hasPatches ? names.map((name) => ({ path: `${name}.yaml` })) : undefined },
    ],
    ...(hasPatches ? names : []).map((name) => [
      `apps/${environment}/${name}.yaml`,
      release(name, { values: { environment } }),
    ]),
  ]);
  const project = gitOpsProject(
    {
      ...CHART,
      ...Object.fromEntries([...overlays, ...names.map((name) => [`apps/base/${name}.yaml`, release(name, spec)])]),
      'apps/base/kustomization.yaml': { resources: names.map((name) => `${name}.yaml`) },
      ...files,
    },
    { gitops: { controller: 'flux', repoURL: REPO } },
  );
  for (const name of snapshots) project.write({ [`snapshots/${name}.json`]: listOf(stateOf(project, name)) });
  return project;
}

const podIn = (project, environment) =>
  podSpecOf(stateOf(project, environment).find(({ kind }) => kind === 'StatefulSet'));
const withTemplate = (from, to) => ({ files: { [LIBRARY]: WORKLOAD.replace(from, to) } });
const OWN = 'apps/staging/web.yaml';

describe("a chart's value", () => {
  it.each([
    ['behind a variable of a library', {}, TOLERATE, tolerationLines(4)],
    [
      'in a map of containers',
      {},
      MEMORY,
      [
        '+    containers:',
        '+      main:',
        '+        resources:',
        '+          requests:',
        '+            memory: "256Mi"',
      ],
    ],
    [
      'whose name says nothing',
      {
        files: {
          [LIBRARY]: WORKLOAD.replace('$own.terminationGracePeriodSeconds', '$own.drain'),
          'charts/service/values.yaml': { ...CHART['charts/service/values.yaml'], drain: 45 },
        },
      },
      GRACE,
      ['+    drain: 60'],
    ],
    [
      'that has to be a text',
      withTemplate('| default 30', '| default "30" | trimSuffix "s"'),
      GRACE,
      ['+    terminationGracePeriodSeconds: "60"'],
    ],
  ])('is found %s', async (_, options, policy, lines) => {
    expect(await editsBy(company(options).policies(policy))).toEqual({ [OWN]: lines });
  });

  it("is not set in the chart's own file if an environment without a snapshot installs it too", async () => {
    const project = company({ hasPatches: false, snapshots: ['staging'], chart: { reconcileStrategy: 'Revision' } });
    expect(Object.keys(await editsBy(project.policies(TOLERATE)))).toEqual(['apps/staging/kustomization.yaml']);
  });

  it('that the chart refuses is not forced by a post-renderer', async () => {
    const refusing = withTemplate(
      'apiVersion',
      '{{ if eq (toString $own.terminationGracePeriodSeconds) "60" }}{{ fail "too long" }}{{ end }}\napiVersion',
    );
    const project = company({ ...refusing, hasPatches: false, snapshots: ['staging'] }).policies(GRACE);
    expect(await editsBy(project)).toEqual({});
    expect((await project.plan()).held).toMatchObject([{ message: expect.stringContaining('too long') }]);
  });
});

describe('a Kustomization without a path', () => {
  const files = { 'clusters/defaults.yaml': kustomization('any', { interval: '2m' }) };

  it('is no app if it is a patch', async () => {
    const patches = [{ path: 'defaults.yaml', target: { kind: 'Kustomization' } }];
    const project = company({ files: { ...files, 'clusters/kustomization.yaml': { patches } } });
    expect(await editsBy(project.policies(TOLERATE))).toEqual({ [OWN]: tolerationLines(4) });
  });

  it('reads the whole repository otherwise, and the hold names it', async () => {
    const project = company({ files }).policies(TOLERATE);
    expect((await project.plan('--cluster=staging')).held).toMatchObject([
      { reason: 'shared-source', message: expect.stringContaining(`clusters/defaults.yaml builds on ${OWN}`) },
    ]);
  });
});

it('builds a Kustomization that deploys itself with the variables that its own patch gives it', async () => {
  const root = kustomization('flux-system', {
    path: 'clusters/staging',
    postBuild: { substitute: { TIER: 'staging' } },
  });
  const apps = (path) => kustomization('apps', { path });
  const project = company({
    snapshots: [],
    files: {
      'clusters/base/sync.yaml': [kustomization('flux-system', { path: 'unset' }), apps(`apps/\${TIER}`)]
        .map((one) => stringify(one))
        .join('---\n'),
      'clusters/base/kustomization.yaml': { resources: ['sync.yaml'] },
      'clusters/staging/root.yaml': { ...root, spec: { path: root.spec.path, postBuild: root.spec.postBuild } },
      'clusters/staging/kustomization.yaml': { resources: ['../base'], patches: [{ path: 'root.yaml' }] },
    },
  }).policies(TOLERATE);
  const [source, , ...deployed] = stateOf(project, 'staging');
  project.write({ 'export.json': listOf([source, ...appliedBy(root, [root, apps('apps/staging')]), ...deployed]) });
  await project.succeed('snapshot', '--state', project.path('export.json'), '--cluster=staging');
  expect(await editsBy(project)).toEqual({ [OWN]: tolerationLines(4) });
});

it('gives a release without a patch file one post-renderer in block YAML', async () => {
  const project = company({ hasPatches: false });
  const prod = podIn(project, 'prod');
  const edits = await editsBy(
    project.policies(setting('class', 'priorityClassName', 'high'), setting('scheduler', 'schedulerName', 'packing')),
  );
  expect(edits['apps/staging/kustomization.yaml'].map((line) => line.slice(1))).toEqual([
    'patches:',
    '  - target: { kind: HelmRelease, name: web }',
    '    patch: |',
    '      - op: add # trueup keeps this patch up to date.',
    '        path: /spec/postRenderers',
    '        value:',
    '          - kustomize:',
    '              patches:',
    '                - target:',
    '                    kind: StatefulSet',
    '                    name: web',
    '                  patch: |',
    '                    - { op: add, path: /spec/template/spec/priorityClassName, value: high } # trueup keeps this patch up to date.',
    '                    - { op: add, path: /spec/template/spec/schedulerName, value: packing }',
  ]);
  expect(podIn(project, 'staging')).toMatchObject({ priorityClassName: 'high', schedulerName: 'packing' });
  expect(podIn(project, 'prod')).toEqual(prod);
});

const ONCE = 'mkdir "$0.once" 2>/dev/null';
const UNEDITED = expect.not.objectContaining({ [OWN]: tolerationLines(4) });
it.each([
  [
    'now and then, with the value or without,',
    'is edited',
    ONCE,
    'test $(wc -l < "$0.calls") = 9',
    { [OWN]: tolerationLines(4) },
  ],
  ['now and then, but only with the value,', 'is not given it', ONCE, 'false', UNEDITED],
  ['always with the value', 'is not given it', 'true', 'false', UNEDITED],
])('a chart that builds another image %s %s', async (_, __, withValue, without, edits) => {
  const project = company().policies(TOLERATE);
  const real = execFileSync('which', ['helm'], { encoding: 'utf8' }).trim();
  const script = `#!/bin/sh
built=$('${real}' "$@") || exit
echo >> "$0.calls"
case "$built" in *'"key":"maintenance"'*) ${withValue} ;; *) ${without} ;; esac && built=$(echo "$built" | sed s/service:1/service:2/)
echo "$built"
`;
  const spy = newProject({ helm: script });
  chmodSync(spy.path('helm'), 0o755);
  project.env.PATH = `${spy.directory}:${project.env.PATH}`;
  project.staysEdited = true;
  expect(await editsBy(project)).toEqual(edits);
});

describe('a release that makes up a password', () => {
  const OLD = '(lookup "v1" "Secret" .Release.Namespace "login")';
  const FRESH = '(randAlphaNum 12 | b64enc)';
  const KEPT = `(dig "data" "password" ${FRESH} ${OLD})`;
  const secret = (data, { name = 'login', annotations = {} } = {}) => `---
apiVersion: v1
kind: Secret
metadata: { name: ${name}, annotations: ${JSON.stringify(annotations)} }
data:
${Object.entries(data)
  .map(([key, value]) => `  ${key}: {{ ${value} }}\n`)
  .join('')}`;
  const whileMissing = (annotations) => `{{ if not ${OLD} }}\n${secret({ password: FRESH }, { annotations })}{{ end }}`;
  const authority = `{{ $old := "ca" | lookup "v1" "Secret" .Release.Namespace -}}
{{ $ca := genCA "ca" 1 }}{{ with $old.data }}{{ $ca = buildCustomCert (get . "tls.crt") (get . "tls.key") }}{{ end }}
${secret({ 'tls.crt': 'b64enc $ca.Cert', 'tls.key': 'b64enc $ca.Key' }, { name: 'ca' })}`;

  it.each([
    ['looks it up', secret({ password: KEPT }), undefined],
    [
      'looks it up, and salts its hash',
      secret({ password: KEPT, htpasswd: `htpasswd "a" ${KEPT} | b64enc` }),
      undefined,
    ],
    ['looks it up, and parses a certificate', authority + secret({ password: KEPT }), undefined],
    [
      'renders it only while it is missing, and has Helm keep it',
      whileMissing({ 'helm.sh/resource-policy': 'keep' }),
      undefined,
    ],
    ['gives it, and makes up only a certificate', secret({ password: 'b64enc "given"', 'tls.key': FRESH }), undefined],
    ['renders it only while it is missing', whileMissing({}), 'replace data.password of'],
    [
      'refuses an upgrade without it',
      `${secret({ password: KEPT })}{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}`,
      'or fail',
    ],
    ['looks up only another key', secret({ password: KEPT, admin: FRESH }), 'replace data.admin of'],
    ['looks up only another Secret', secret({ password: KEPT }, { name: 'other' }), 'replace data.password of'],
  ])('is held only if an upgrade replaces it: its chart %s', async (_, template, words) => {
    const project = company({ snapshots: [], files: { 'charts/service/templates/secret.yaml': template } });
    const state = stateOf(project, 'staging').filter(({ kind }) => kind !== 'Secret');
    const { held } = await project
      .write({ 'snapshots/staging.json': listOf(state) })
      .policies(TOLERATE)
      .plan();
    expect(held).toMatchObject(words ? [{ reason: 'sync-differs', message: expect.stringContaining(words) }] : []);
  });
});

describe('many releases', () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'].map((letter) => `service-${letter}`);

  /** The plan for staging, and how often it has run `helm template` and `kustomize build`. */
  async function counted(project) {
    const spy = newProject();
    for (const program of ['helm', 'kustomize']) {
      const real = execFileSync('which', [program], { encoding: 'utf8' }).trim();
      spy.write({ [program]: `#!/bin/sh\necho "$1" >> '${spy.path('calls')}'\nexec '${real}' "$@"\n` });
      chmodSync(spy.path(program), 0o755);
    }
    project.env.PATH = `${spy.directory}:${project.env.PATH}`;
    const plan = await project.policies(TOLERATE, GRACE).plan('--cluster=staging');
    const calls = readFileSync(spy.path('calls'), 'utf8').split('\n');
    const [renders, builds] = ['template', 'build'].map((word) => calls.filter((call) => call === word).length);
    return { ...plan, renders, builds };
  }

  it('are each rendered as they are and with the edits, share one probe, and have no other environment built', async () => {
    const { changes, renders, builds } = await counted(company({ names }));
    expect(changes).toHaveLength(names.length);
    expect(renders).toBeLessThanOrEqual(2 * names.length + 1);
    expect(builds).toBe(2);
  });

  it('take no more builds if their chart takes the first key of a map', async () => {
    const ports = `{{ dict ${[...'abcdefghijkl'].map((key) => `"${key}" 1`).join(' ')} | keys | first }}`;
    const files = { [LIBRARY]: WORKLOAD.replace('serviceName:', `serviceName: ${ports}\n  #`) };
    const { changes, renders } = await counted(company({ names, files }));
    expect(changes).toMatchObject(names.map(() => ({ route: 'source' })));
    expect(renders).toBeLessThanOrEqual(2 * names.length + 1);
  });

  it('are not rendered again in the next run, even where their chart has refused a probe', async () => {
    const refusing = `{{ if kindIs "float64" $own.terminationGracePeriodSeconds }}{{ fail "no text" }}{{ end }}\napiVersion:`;
    const project = company({ names, files: { [LIBRARY]: WORKLOAD.replace('apiVersion:', refusing) } });
    expect((await counted(project)).changes).toHaveLength(names.length);
    expect((await counted(project)).renders).toBe(0);
  });

  it('have no other environment built for those without a patch file either', async () => {
    const { changes, builds } = await counted(company({ names, hasPatches: false }));
    expect(changes).toMatchObject(names.map(() => ({ route: 'patch', file: 'apps/staging/kustomization.yaml' })));
    expect(builds).toBe(2);
  });

  it('each get their own key if that of the first does nothing for them', async () => {
    const choosing = WORKLOAD.replace(
      '$own.tolerations',
      '(eq .Release.Name "service-a" | ternary $own.tolerations $own.extraTolerations)',
    );
    const project = company({ names: names.slice(0, 2), files: { [LIBRARY]: choosing } }).policies(TOLERATE);
    expect(Object.values(await editsBy(project)).map(([line]) => line)).toEqual([
      '+    tolerations:',
      '+    extraTolerations:',
    ]);
  });

  it('take no more builds if they are all held', async () => {
    const { held, renders, builds } = await counted(
      company({ names, files: { 'mirror/kustomization.yaml': { resources: ['../apps/staging'] } } }),
    );
    expect(new Set(held.map(({ object }) => object.name)).size).toBe(names.length);
    expect(renders).toBeLessThanOrEqual(names.length + 1);
    expect(builds).toBe(1);
  });

  it("that fail on one template have helm's words in the plan once, without the trace", async () => {
    const project = company({ names: names.slice(0, 3), snapshots: ['staging'] }).policies(TOLERATE);
    project.write({ [LIBRARY]: WORKLOAD.replace('$own.tolerations', '$own.placement.allowed') });
    for (const format of ['text', 'markdown']) {
      const { stdout } = await project.succeed('plan', `--format=${format}`);
      expect(stdout.match(/nil pointer/g)).toHaveLength(1);
      expect(stdout.match(/helm says the same as for/g)).toHaveLength(2);
      expect(stdout).not.toContain('error calling include');
    }
  });
});
