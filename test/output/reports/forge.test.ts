import { Parser } from 'commonmark';
import { describe, expect, it } from 'vitest';
import { byPolicies } from '../../../src/core/plan/plan.js';
import { DOWNTIME_RISKS } from '../../../src/engine/plan/impact.js';
import { amendmentText } from '../../../src/output/reports/forge/amendment.js';
import { checkAsMarkdown, checkAsText } from '../../../src/output/reports/forge/check.js';
import { dashboardPage } from '../../../src/output/reports/forge/dashboard.js';
import { pullRequestPage } from '../../../src/output/reports/forge/pull-request.js';
import { planAsMarkdown } from '../../../src/output/reports/markdown.js';
import { createStyle } from '../../../src/output/reports/style.js';
import { mixedProject } from './workloads.ts';

const LISTS =
  'changes syncChanges syncNotes risks held waiting excepted findings notEvaluated partlyEvaluated withdrawn steps';
const clusterOf = (lists) => ({
  name: 'prod',
  ...Object.fromEntries(LISTS.split(' ').map((list) => [list, []])),
  ...lists,
});
const planOf = (lists = {}, more = {}) => ({
  clusters: [clusterOf(lists)],
  warnings: [],
  policies: [],
  failed: [],
  rollouts: [],
  ...more,
});

const object = (name) => ({ apiVersion: 'apps/v1', kind: 'StatefulSet', namespace: 'shop', name });
const field = (path, from, to, policy = 'tune') => ({ path, from, to, ...byPolicies([policy]) });
const IMAGE = 'spec.template.spec.containers[agent].image';
const NEWER = field(IMAGE, 'agent:2.1', 'agent:2.4');
const change = (name, fields = [NEWER], more = {}) => ({
  object: object(name),
  route: 'overlay',
  status: 'new',
  restarts: 3,
  fields,
  risks: [],
  notes: [],
  ...more,
});
const entry = (name, message, policy = 'tune') => ({
  object: object(name),
  message,
  fields: [NEWER],
  ...byPolicies([policy]),
});
const piece = (name, more) => ({ cluster: 'prod', object: object(name), policy: 'tune', ...more });
const pull = (number, place = 'team/platform') => ({ place, url: `https://git.example.com/${place}/pulls/${number}` });
const parcel = (status, links = [pull(1)]) => ({ branch: `trueup/${status}`, title: `Title ${status}`, status, links });

const pageFor = (plan, more) => pullRequestPage({ plan, hasRecord: true, companions: [], ...more });
const bodyFor = (...changes) => pageFor(planOf({ changes })).body;
const dashboardFor = (more) => dashboardPage({ plan: planOf(), parcels: [], delayed: [], unread: [], ...more });
const amendmentFor = (more) =>
  amendmentText({ conflicts: [], dropped: [], changed: [], files: [], isClosed: false, ...more });
const viewOf = (more) => ({ plan: planOf(), failures: [], notes: [], ...more });
const PLAIN = createStyle(false);

const titlesIn = (page) => page.match(/(?<=^### ).*/gm);
const linesUnder = (page, title) =>
  page
    .split(`### ${title}\n\n`)[1]
    .split(/\n\n(?=###|<details|_)/)[0]
    .split('\n');

describe('a pull request', () => {
  it('of 100 mixed workloads starts with what goes down and what it does, and then names every object', async () => {
    const plan = JSON.parse((await mixedProject(100).succeed('plan', '--format=json')).stdout);
    const { title, body } = pageFor(plan);
    expect(title).toBe('Restart 281 pods and protect 132 volumes for 5 policies');
    expect(titlesIn(body)).toEqual(['What goes down', 'What it does', 'Risks']);
    expect(
      linesUnder(body, 'What goes down').map((line) => [line.split(':')[0], line.match(/`[^`]+`/g).length]),
    ).toEqual([
      ['- ⚠️ **9 databases**, while the only replica restarts', 9],
      ['- ⚠️ **3 workloads**, while all pods restart at once', 3],
    ]);
    expect(linesUnder(body, 'What it does')).toEqual([
      '- ⚠️ **New major version** on **3 Deployments and 3 StatefulSets**: `containers[agent].image` from `1.9` to `2.4` (agent-version)',
      '- **47 Deployments and 47 StatefulSets**: `containers[agent].image` from `2.1`, `2.2` or `2.3` to `2.4` (agent-version)',
      '- **132 PersistentVolumes**: `spec.persistentVolumeReclaimPolicy` from `Delete` to `Retain` (keep-volumes)',
      '- **50 StatefulSets**: `tolerations` gets `maintenance:NoSchedule` (maintenance)',
      '- **50 Deployments and 50 StatefulSets**: `containers[*].resources.requests.memory` from `64Mi`, `128Mi`, `192Mi` or nothing to `256Mi` (memory-floor)',
      '- **40 StatefulSets**: `terminationGracePeriodSeconds` from `30` or `60` to `120` (slow-shutdown)',
    ]);
    expect(linesUnder(planAsMarkdown(plan), 'What it does')).toEqual(linesUnder(body, 'What it does'));
    for (const { object } of plan.clusters[0].changes) expect(body).toContain(`/${object.name}\``);
    expect(body).not.toContain('Left out');
  });

  it('tells changes once that differ in their route or file, and keeps those under a fold', () => {
    const body = bodyFor(change('a'), change('b', [NEWER], { route: 'source', file: 'apps/b/values.yaml' }));
    expect(linesUnder(body, 'What it does')).toEqual([
      '- **2 StatefulSets**: `containers[agent].image` from `2.1` to `2.4` (tune)',
    ]);
    expect(body).toContain('- source, edits `apps/b/values.yaml`: `StatefulSet/shop/b`');
  });

  const [SPOT, GPU] = ['spot', 'gpu'].map((key) => ({ key, operator: 'Exists' }));
  it.each([
    ['Downgrade', IMAGE, 'agent:2.5', 'agent:2.1', 'agent:2.4'],
    ['Maybe a downgrade', IMAGE, 'agent:latest', 'agent:2.1', 'agent:2.4'],
    ['New major version', IMAGE, 'agent:1.9', 'agent:2.1', 'agent:2.4'],
    ['Downgrade', 'spec.version', '8.10', '8.1', '8.9'],
    ['New major version', 'spec.version', '7.5', '8.1', '8.9'],
    ['Lowered', 'spec.resources.requests.memory', '1Gi', '128Mi', '256Mi'],
    ['Lowered', 'spec.minAvailable', '75%', '25%', '50%'],
    ['Lowered', 'spec.instances', 5, 1, 3],
    ['Removed', 'spec.template.spec.tolerations', [GPU], [], [SPOT]],
  ])('sets apart: %s of %s from %j', (caution, path, odd, usual, to) => {
    const changes = [usual, odd, usual].map((from, i) => change(`db-${i}`, [field(path, from, to)]));
    expect(linesUnder(bodyFor(...changes), 'What it does').map((line) => line.split(':')[0])).toEqual([
      `- ⚠️ **${caution}** on \`StatefulSet/shop/db-1\``,
      '- **2 StatefulSets**',
    ]);
  });

  it('keeps a few new values apart, and tells once that each object gets its own', () => {
    const linesFor = (...sizes) =>
      linesUnder(bodyFor(...sizes.map((size, i) => change(`db-${i}`, [field('spec.size', 1, size)]))), 'What it does');
    expect(linesFor(2, 2, 3)).toEqual([
      '- **2 StatefulSets**: `spec.size` from `1` to `2` (tune)',
      '- `StatefulSet/shop/db-2`: `spec.size` from `1` to `3` (tune)',
    ]);
    expect(linesFor(2, 2, 3, 4, 5, 6)).toEqual([
      '- **6 StatefulSets**: `spec.size` from `1` to one of 5 values (`2` to `6`) (tune)',
    ]);
  });

  it('says which objects trueup creates', () => {
    const body = bodyFor(change('a', [field('spec.maxUnavailable', undefined, 1)], { route: 'create' }));
    expect(body).toContain('- `StatefulSet/shop/a`, which trueup creates: `spec.maxUnavailable` gets `1` (tune)');
  });

  it('folds the names of many objects that share a risk or go down', () => {
    const more = { downtime: 'database', risks: [DOWNTIME_RISKS.single, 'It is unhealthy.'] };
    const body = bodyFor(...Array.from({ length: 40 }, (_, i) => change(`db-${i}`, [NEWER], more)));
    expect(linesUnder(body, 'What goes down')).toEqual([expect.stringMatching(/40 databases.* and 28 more$/)]);
    for (const fold of ['All their names', 'Their names'])
      expect(
        body
          .split(fold)[1]
          .split('</details>')[0]
          .match(/db-\d+/g),
      ).toHaveLength(40);
  });

  it('says that nothing goes down, and when that is not certain', () => {
    expect(bodyFor(change('a'))).toContain('\n**Nothing goes down**.\n');
    expect(bodyFor(change('a', [NEWER], { risks: ['It is unhealthy.'] }))).toContain(
      'as far as trueup can tell. See the risks.',
    );
    const withSync = (more) =>
      pageFor(
        planOf({ changes: [change('a')], syncChanges: [{ ...change('b'), app: 'shop', fate: 'changed', ...more }] }),
      ).body;
    expect(withSync({})).toContain('See what the sync also changes.');
    const down = withSync({ downtime: 'database' });
    expect(down).not.toContain('Nothing goes down');
    expect(linesUnder(down, 'What goes down')).toEqual([expect.stringContaining('`StatefulSet/shop/b`')]);
  });

  it('puts data at risk first, but not a risk that only names a claim', () => {
    const risks = [
      'It goes back from 17 to 16, which may not open the data that it has written.',
      'It waits for the data-a-0 claim.',
    ];
    const body = bodyFor(change('a', [NEWER], { downtime: 'database', risks: [DOWNTIME_RISKS.single, ...risks] }));
    expect(titlesIn(body)).toEqual(['Data at risk', 'What goes down', 'What it does', 'Risks']);
    expect([linesUnder(body, 'Data at risk'), linesUnder(body, 'Risks')]).toEqual(
      risks.map((risk) => [expect.stringContaining(risk)]),
    );
  });

  it('links its companions, and says which to merge first', () => {
    const companions = [pull(1), pull(2, 'team/warehouse')];
    const [first, second] = companions.map(({ place, url }) => `- [${place}](${url})`);
    const linesFor = (hasRecord) =>
      linesUnder(pageFor(planOf({ changes: [change('a')] }), { companions, hasRecord }).body, 'It belongs with');
    expect(linesFor(true)).toEqual([expect.stringContaining('Merge this one first'), first, second]);
    expect(linesFor(false)).toEqual([`${first}: **merge that one first**, since it has trueup's record.`, second]);
  });

  it('names its audience without mentioning it, and ends in how it behaves', () => {
    const { title, body } = pageFor(planOf({ changes: [change('a')] }), { audience: '@team/payments' });
    expect(title).toBe('Restart 3 pods for tune (team/payments)');
    expect(body).toMatch(/^.* in `prod`, for `@team\/payments`\n/);
    expect(body).toMatch(/\n_Once approved.*commit of your own.*Closing it declines this content\..*_\n$/);
  });
});

describe('the comment on an approved pull request', () => {
  it('says that the corrections are the same only if it merely conflicts', () => {
    const conflicts = ['manifests/prod/record.json'];
    const SAME = 'The corrections are the same as those that were approved.';
    expect(amendmentFor({ conflicts })).toContain(`since it conflicted with its base. ${SAME}`);
    expect(amendmentFor({ conflicts })).toContain('- `manifests/prod/record.json`');
    for (const more of [
      { files: ['a.yaml'] },
      { dropped: [piece('a')] },
      { changed: [piece('a', { fields: [NEWER] })] },
      { isClosed: true },
    ])
      expect(amendmentFor({ conflicts, ...more })).not.toContain(SAME);
  });

  it('says what left and why, and which values differ', () => {
    const dropped = [piece('a', { reason: 'It is excepted.' }), piece('b', { reason: 'It is excepted.' })];
    const text = amendmentFor({ dropped, changed: [piece('c', { fields: [{ path: 'spec.size', from: 2, to: 3 }] })] });
    expect(text).toContain('- `prod: StatefulSet/shop/a` and `prod: StatefulSet/shop/b` (`tune`): It is excepted.');
    expect(text).toContain('- `spec.size`: `2` → `3` on `prod: StatefulSet/shop/c`');
    expect(amendmentFor({ dropped, isClosed: true })).toMatch(/^\*\*trueup has closed[\s\S]*It is excepted/);
  });
});

describe('the dashboard', () => {
  const inFlight = (isStuck) => ({
    maxWorkloads: 2,
    inFlight: [{ object: object('db'), isStuck, message: 'one pod is not ready' }],
  });
  const gap = { message: 'the state has no Nodes', ...byPolicies(['tune']) };
  const stages = [{ name: 'canary', status: 'rolling', workloads: 2, done: 1 }];
  const merged = (status) => ({ plan: planOf({ changes: [change('db', [NEWER], { status })] }) });

  it('has no news in exceptions, warnings and partly evaluated policies', () => {
    const warnings = [{ where: 'trueup.yaml:3', message: 'It has expired.' }];
    const { body, hasNews } = dashboardFor({
      plan: planOf({ excepted: [entry('a', 'vendor pin')], partlyEvaluated: [gap] }, { warnings }),
    });
    expect([hasNews, titlesIn(body)]).toEqual([false, null]);
    expect(body).toMatch(/^\*\*All is well[\s\S]*vendor pin[\s\S]*no Nodes[\s\S]*It has expired/);
  });

  it.each([
    ['could not be planned', true, { plan: planOf({}, { failed: ['edge'] }) }],
    ['why it could not be read', true, { unread: ['edge'] }],
    ['stuck, one pod is not ready', true, { plan: planOf({ wave: inFlight(true) }) }],
    ['review and merge it', true, { parcels: [parcel('open')] }],
    ['Merge it', true, { parcels: [parcel('approved')] }],
    ['leaves it alone', true, { parcels: [parcel('taken-over')] }],
    [
      'merge this one too. It belongs with [team/warehouse]',
      true,
      { parcels: [parcel('half-merged', [pull(1), pull(2, 'team/warehouse')])] },
    ],
    ['someone has undone it', true, merged('undone')],
    ['the guard refuses', true, merged('refused')],
    ['Add the app.', true, { plan: planOf({ steps: ['Add the app.'] }) }],
    ['Run trueup synth', true, { delayed: [piece('db', { delay: 'no-forge' })] }],
    ['Take it over.', true, { plan: planOf({ held: [entry('db', 'Take it over.')] }) }],
    ['Export them too', true, { plan: planOf({ notEvaluated: [gap] }) }],
    ['It is Lost.', true, { plan: planOf({ findings: [entry('db', 'It is Lost.')] }) }],
    ['canary: 1 of 2 workloads', false, { plan: planOf({}, { rollouts: [{ policy: 'tune', stages }] }) }],
    ['one pod is not ready', false, { plan: planOf({ wave: inFlight(false) }) }],
    ['look at the sync', false, merged('pending')],
    ['The wave is full.', false, { plan: planOf({ waiting: [entry('db', 'The wave is full.')] }) }],
    ['comes in the next one', false, { delayed: [piece('db', { delay: 'approved' })] }],
    ['after another pull request', false, { delayed: [piece('db', { delay: 'depends' })] }],
    ['(`trueup/queued`): **queued**', false, { parcels: [parcel('queued', [])] }],
    ['Reopen it', true, { parcels: [parcel('declined')] }],
  ])('tells: %s', (text, needsPerson, overview) => {
    const { title, body, hasNews } = dashboardFor(overview);
    expect([title, hasNews, body.startsWith('**Needs a person')]).toEqual(['trueup dashboard', true, needsPerson]);
    expect(body).toContain(text);
  });

  it('has what needs a person first, and not the changes of an open pull request', () => {
    const plan = planOf({
      changes: [change('db')],
      wave: inFlight(false),
      waiting: [entry('a', 'Later.')],
      held: [entry('b', 'Take it over.')],
    });
    const { body } = dashboardFor({ plan, parcels: [parcel('declined'), parcel('open'), parcel('half-merged')] });
    expect(titlesIn(body)).toEqual(['Open pull requests', 'Closed or blocked', 'Held', 'Waiting']);
    expect(body.match(/(?<=Title )[\w-]+/g)).toEqual(['half-merged', 'open', 'declined']);
    expect(body).not.toContain('shop/db');
  });

  it('gives up the diffs before it leaves out a held object', () => {
    const held = Array.from({ length: 600 }, (_, i) => entry(`db-${i}`, `Take release ${i} over.`));
    const { body } = dashboardFor({ plan: planOf({ held }) });
    expect(body.match(/Take release/g)).toHaveLength(600);
    expect(body.match(/<details>/g).length).toBeLessThan(600);
  });
});

describe('the check', () => {
  const problem = { where: 'manifests/a.yaml', message: 'Run trueup synth.' };

  it('is one line for a pull request without corrections', () => {
    const view = viewOf({ plan: planOf({ syncNotes: ['Any commit syncs shop.'] }) });
    expect(checkAsMarkdown(view)).toBe('**trueup check passed.** This pull request has no corrections.\n');
    expect(checkAsText(view, PLAIN)).toBe('trueup check passed. This pull request has no corrections.\n');
  });

  it.each([checkAsMarkdown, (view) => checkAsText(view, PLAIN)])(
    'gives the verdict first, which a note does not change',
    (render) => {
      expect(render(viewOf({ notes: [problem] }))).toMatch(/^\W*trueup check passed[\s\S]*Run trueup synth/);
      const failed = render(viewOf({ failures: [problem] }));
      expect(failed).toMatch(/^\W*trueup check failed[\s\S]*Why it fails[\s\S]*Run trueup synth/);
      expect(failed).not.toContain('changes nothing');
      const plan = planOf({ changes: [change('a')], waiting: [entry('b', 'It restarts pods.')] });
      expect(render(viewOf({ plan }))).toMatch(
        /^\W*trueup check passed\.\**\n[\s\S]*3 pod restarts[\s\S]*shop\/a[\s\S]*shop\/b/,
      );
    },
  );
});

describe('whatever the input', () => {
  /** Every page, with `amount` items in each list and `text` in each place. */
  function pagesWith(text, amount, url = pull(1).url) {
    const many = (make) => Array.from({ length: amount }, (_, i) => make(`${i} ${text}`));
    const fieldsOf = (text) => [field(text, text, `${text}.`, text)];
    const changes = many((text) => ({
      ...change(text, fieldsOf(text), { file: text, claim: text, downtime: 'database', app: text, fate: 'changed' }),
      status: 'undone',
      risks: [text, `delete ${text}`],
      notes: [text],
    }));
    const entries = many((text) => ({ ...entry(text, text, text), fields: fieldsOf(text) }));
    const texts = many((text) => text);
    const problems = many((text) => ({ where: text, message: text }));
    const lists = Object.fromEntries(LISTS.split(' ').map((list) => [list, entries]));
    const wave = { maxWorkloads: 1, inFlight: entries.map((one, i) => ({ ...one, isStuck: i % 2 === 0 })) };
    const cluster = {
      ...lists,
      name: text,
      changes,
      syncChanges: changes,
      syncNotes: texts,
      risks: texts,
      steps: texts,
      wave,
    };
    const rollouts = many((text) => ({
      policy: text,
      stages: [{ name: text, status: 'waiting', workloads: 1, done: 0, waitsFor: text }],
    }));
    const plan = planOf({}, { clusters: [cluster, cluster], warnings: problems, failed: texts, rollouts });
    const links = many((place) => ({ place, url }));
    const pieces = many((text) => ({
      cluster: text,
      object: object(text),
      policy: text,
      reason: text,
      fields: fieldsOf(text),
      delay: 'depends',
    }));
    const parcels = many((text) => ({ branch: text, title: text, status: 'open', links: links.slice(0, 2) }));
    const { title, body } = pageFor(plan, { audience: text, companions: links });
    const view = { plan, failures: problems, notes: problems };
    const markdown = [
      body,
      dashboardFor({ plan, parcels, delayed: pieces, unread: texts }).body,
      amendmentFor({ conflicts: texts, files: texts, dropped: pieces, changed: pieces }),
      checkAsMarkdown(view),
      planAsMarkdown(plan),
    ];
    return { title, markdown, log: checkAsText(view, PLAIN) };
  }

  function nodesOf(markdown) {
    const [walker, nodes] = [new Parser().parse(markdown).walker(), []];
    for (let step = walker.next(); step; step = walker.next()) if (step.entering) nodes.push(step.node);
    return nodes;
  }

  it.each([
    ['many', 'x'.repeat(100), 300],
    ['long', '#界`'.repeat(400), 30],
  ])('a page fits, with %s items', (_, text, amount) => {
    const { title, markdown, log } = pagesWith(text, amount);
    expect(title.length).toBeLessThan(255);
    for (const page of [...markdown, log]) {
      expect(Buffer.byteLength(page)).toBeLessThan(62_000);
      expect(page).toContain('Left out for length');
    }
  });

  it('text stays text, and an address stays in its link', () => {
    const text =
      'Closes #1 @team fixes a/b#2 !3 GH-4 <img src=x> [a](b) <!-- mark --> `` https://x.example\n/merge\n```\n::error::x';
    const { title, markdown, log } = pagesWith(text, 2, 'https://me:secret@git.example.com/a) @team <b>?(\\');
    expect(title).not.toMatch(/@team|#\d|\n/);
    expect(log).not.toMatch(/^\s*::/m);
    for (const page of markdown) {
      expect(page).not.toMatch(/(closes|fixes) \S*#\d|<!--|^\/|secret/im);
      const of = (...types) => nodesOf(page).filter(({ type }) => types.includes(type));
      const running = of('text')
        .map(({ literal }) => literal)
        .join('');
      expect(running).toContain('<img src=x>');
      expect(running).not.toMatch(/@\w|[#!]\d|GH-\d|:\/\//);
      for (const { literal } of of('html_inline', 'html_block'))
        expect(literal).toMatch(/^(<details><summary>[\w ,]+<\/summary>|<\/details>)$/);
      for (const { destination } of of('link', 'image'))
        expect(destination).toBe('https://git.example.com/a%29%20@team%20%3Cb%3E?%28%5C');
    }
  });

  it('an address that is no web address is not linked', () => {
    const companions = [{ place: 'team/a', url: 'javascript:alert(1)' }];
    expect(linesUnder(pageFor(planOf(), { companions }).body, 'It belongs with').at(-1)).toBe('- team/a');
  });
});
