import { describe, expect, it } from 'vitest';
import { boundClaim, database, statefulSet } from '../../../src/engine/testing/index.js';
import { agent, CONTAINERS, retain } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';

const helm = { 'meta.helm.sh/release-name': 'cache' };
const shop = () =>
  newProject()
    .state(
      database('orders', { replicas: 1, containers: CONTAINERS }),
      statefulSet('cache', { containers: CONTAINERS, annotations: helm }),
    )
    .policies(retain(), agent());
const planAs = async (project, format) => (await project.succeed('plan', '--format', format)).stdout;

it('text shows a before and after for each field', async () => {
  expect(await planAs(shop(), 'text')).toBe(`prod: 2 changes, 1 pod restart, 1 volume protected (10 GiB), 1 held

  default/data-orders-0 on PersistentVolume/pv-default-data-orders-0  overlay, 10 GiB protected
    spec.persistentVolumeReclaimPolicy  retain
      - Delete
      + Retain

  StatefulSet/default/orders  overlay, restarts 1 pod
    spec.template.spec.containers[agent].image  agent
      - registry.example.com/agent:1.0
      + registry.example.com/agent:2.0
    ! It has one replica, so it is down while that restarts.

Risks
  Whether the new pods will start was not fully checked, since the state has no Nodes, Namespaces, LimitRanges or ResourceQuotas. Let trueup list those, or export them too.

Held
  StatefulSet/default/cache  helm-release
    spec.template.spec.containers[agent].image  agent
      - registry.example.com/agent:1.0
      + registry.example.com/agent:2.0
    It belongs to Helm release cache, whose next upgrade would conflict with a manifest of ours. Set this in the release's values, or let Git own it from now on, in trueup.yaml:
      takeOver:
        - { namespaces: [ default ], names: [ cache ] }

Partly evaluated
  agent: the state has no Deployments or DaemonSets
`);
});

it('text is coloured on request, unless NO_COLOR is set', async () => {
  const project = shop();
  project.env.FORCE_COLOR = '1';
  expect(await planAs(project, 'text')).toContain('\u001b[31m- Delete\u001b[39m\n      \u001b[32m+ Retain\u001b[39m');
  project.env.NO_COLOR = '1';
  expect(await planAs(project, 'text')).not.toContain('\u001b');
});

it('JSON has the documented shape', async () => {
  const object = { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace: 'default' };
  const fields = [
    {
      path: 'spec.template.spec.containers[agent].image',
      from: CONTAINERS.agent,
      to: 'registry.example.com/agent:2.0',
      policy: 'agent',
    },
  ];
  expect(await shop().plan()).toMatchObject({
    name: 'prod',
    changes: [
      { volume: { becomes: 'protected', bytes: 10 * 2 ** 30 } },
      { object: { ...object, name: 'orders' }, route: 'overlay', restarts: 1, fields },
    ],
    held: [{ object: { ...object, name: 'cache' }, policy: 'agent', reason: 'helm-release', fields }],
    notEvaluated: [],
  });
});

it("SARIF points at each policy's line, with a fingerprint for each object", async () => {
  const { version, runs } = JSON.parse(await planAs(shop(), 'sarif'));
  const [{ results, tool }] = runs;
  const lineOf = ({ locations: [{ physicalLocation }] }) =>
    `${physicalLocation.artifactLocation.uri}:${physicalLocation.region.startLine}`;
  expect([version, tool.driver.rules.map(({ id }) => id)]).toEqual(['2.1.0', ['retain', 'agent']]);
  expect(results.map((result) => [result.ruleId, result.level, lineOf(result)])).toEqual([
    ['agent', 'error', 'policies/policies.yaml:4'],
    ['retain', 'warning', 'policies/policies.yaml:1'],
    ['agent', 'warning', 'policies/policies.yaml:4'],
  ]);
  expect(new Set(results.map(({ partialFingerprints }) => partialFingerprints['trueup/v1'])).size).toBe(3);
});

it('JUnit fails a case for each change, errs on what is unknown, and passes a quiet policy', async () => {
  const junit = await planAs(
    shop().policies(agent(), agent('1.0', { name: 'quiet', container: 'db', tag: '16' }), {
      name: 'config',
      rule: 'configRollout',
    }),
    'junit',
  );
  expect(junit).toContain('<testsuite name="prod" tests="4" failures="2" errors="1" skipped="0">');
  expect(junit).toContain('<testcase classname="prod.quiet" name="nothing to correct" file="policies/policies.yaml"/>');
});

describe('Markdown', () => {
  it('has totals and risks first, and groups identical changes', async () => {
    const markdown = await planAs(
      shop().state(database('a', { replicas: 1, containers: CONTAINERS }), database('b', { containers: CONTAINERS })),
      'markdown',
    );
    expect(markdown.match(/^(#|(- (⚠️ )?)?\*\*).*/gm)).toEqual([
      '## trueup plan for `prod`',
      '**6 changes · 4 pod restarts · 4 volumes protected (40 GiB)**',
      '### What goes down',
      '- ⚠️ **1 database**, while the only replica restarts: `StatefulSet/default/a`',
      '### What it does',
      '- ⚠️ **New major version** on `StatefulSet/default/a` and `StatefulSet/default/b`: `containers[agent].image` from `1.0` to `2.0` (agent)',
      '- **4 PersistentVolumes**: `spec.persistentVolumeReclaimPolicy` from `Delete` to `Retain` (retain)',
      '### Risks',
      '### Partly evaluated',
      '### Warnings',
    ]);
  });

  it("stays under GitHub's limit, and says what it left out of each part", async () => {
    const fleet = Array.from({ length: 1500 }, (_, i) => [
      statefulSet(`db-${i}`, {
        containers: { agent: `registry.example.com/agent-${i}:1.0` },
        annotations: i % 2 ? helm : {},
      }),
      boundClaim(`data-${i}`)[0],
    ]);
    const markdown = await planAs(shop().state(fleet, boundClaim('bound')), 'markdown');
    expect(markdown.length).toBeLessThan(65_536);
    const omitted = [...markdown.matchAll(/Left out for length: (\d+) more/g)].map(([, amount]) => Number(amount));
    const shown = [/^- `spec\..* on `/gm, /^- `StatefulSet.*Helm release/gm, /^- `PersistentVolumeClaim/gm].map(
      (entry) => markdown.match(entry).length,
    );
    expect(shown.map((amount, i) => amount + omitted[i])).toEqual([751, 750, 1500]);
    expect(markdown.match(/<details>/g)).toHaveLength(markdown.match(/<\/details>/g).length);
  });
});

describe('text from the cluster stays text', () => {
  const HOSTILE = '\u001b[2J\u009b\u202e\n::error::x\n/merge\n##[error]y <img src=x> [a](b) @team ``` ]]> "&';
  const hostile = () =>
    newProject()
      .state(
        statefulSet('image', { containers: { agent: HOSTILE } }),
        statefulSet('named', { containers: { [HOSTILE]: 'x' } }),
        statefulSet('released', {
          containers: CONTAINERS,
          annotations: { 'meta.helm.sh/release-name': HOSTILE.replaceAll('\n', ' ') },
        }),
      )
      .policies(agent(undefined, { tag: undefined, image: 'agent:2' }));

  it.each([
    ...['text', 'markdown', 'json', 'sarif', 'junit'].map((format) => ['plan', '--format', format]),
    ['explain', 'sts/default/image'],
  ])('in %s %s %s', async (...command) => {
    const { stdout } = await hostile().succeed(...command);
    expect(stdout).toContain('::error');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]|##\[/u);
    expect(stdout).not.toMatch(/^\s*::/m);
  });

  it('in Markdown, outside code', async () => {
    const outsideCode = (await planAs(hostile(), 'markdown'))
      .replace(/^( *`{3,})\w+\n[\s\S]*?\n\1$/gm, '')
      .replace(/(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
    expect(outsideCode).toContain('img src');
    expect(outsideCode).not.toMatch(/<img|\]\(|@team|`|^ *\//m);
  });

  it('in JUnit, and unchanged in JSON', async () => {
    const junit = await planAs(hostile(), 'junit');
    expect(junit).toContain('img src');
    expect(junit).not.toMatch(/<img|]]>|"&[^#]/);
    expect((await hostile().plan()).changes[0].fields[0].from).toBe(HOSTILE);
  });
});
