import { describe, expect, it } from 'vitest';
import { lazy } from '../../../src/core/base/collections.js';
import { rehearsalAsHtml } from '../../../src/output/reports/rehearsal/html.js';
import { rehearsalAsJson } from '../../../src/output/reports/rehearsal/json.js';
import { rehearsalAsMarkdown } from '../../../src/output/reports/rehearsal/markdown.js';
import { rehearsalAsText } from '../../../src/output/reports/rehearsal/text.js';
import { createStyle } from '../../../src/output/reports/style.js';
import { budget, deployment, node, nodes, play, pod, statefulSet, ZONE } from '../../rehearsal/estate.ts';
import { troubled } from '../../rehearsal/troubled.ts';
import { exampleUnder } from '../../support/docs.ts';

const UPGRADE = { type: 'upgrade' };
const rehearsalOf = (objects, scenario = UPGRADE, options = {}) => ({
  scenario,
  isCorrected: false,
  clusters: [play(objects, scenario, options)],
  failed: [],
});
const asText = (rehearsal) => rehearsalAsText(rehearsal, createStyle(false));
const FORMATS = Object.entries({ text: asText, markdown: rehearsalAsMarkdown, html: rehearsalAsHtml });
const times = (amount, make) => Array.from({ length: amount }, (_, i) => make(i));

/** Sixty nodes, each with a database that its budget blocks and a Deployment of one replica. */
const large = lazy(() =>
  rehearsalOf(
    times(60, (i) => [
      node(`a${i}`),
      statefulSet(`db${i}`, [`a${i}`], { disks: ZONE }),
      budget(`db${i}`, { minAvailable: 1 }),
      deployment(`app${i}`, [`a${i}`]),
    ]),
  ),
);

describe.each(FORMATS)('a rehearsal as %s', (_, format) => {
  it('has the verdict, the databases, the causes, what an upgrade needs and what was not checked, in that order', () => {
    const report = format(rehearsalOf(troubled(), UPGRADE, { unlisted: ['ResourceQuota'] }));
    const parts = [
      'to upgrade 5 nodes',
      'Databases',
      'StatefulSet/data/search',
      'Causes',
      '3 pods blocked',
      '4 workloads down for a while',
      '1 in zone c',
      'may take 720 s',
      'has no ResourceQuotas',
    ];
    const places = parts.map((part) => report.indexOf(part));
    expect(places).not.toContain(-1);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
  });

  it('gives like causes one fix', () => {
    const report = format(large());
    expect(report).toContain('60 pods blocked');
    expect(report).toContain('For example, data/db0-0: The budget db0 needs 1 of 1 pod');
    expect(report.match(/Fix:/g)).toHaveLength(2);
  });

  it('says what is not certain, and only then', () => {
    // The large pod fits only if the small one does not take the larger node first.
    const tight = [
      [node('a1'), node('a2', { cpu: '2' }), node('a3', { cpu: '1' })],
      [deployment('a-small', ['a1']), deployment('large', ['a1'], { cpu: '2' })],
    ];
    const drain = { type: 'drain', nodes: ['a1'] };
    expect(format(rehearsalOf(tight, drain))).toMatch(
      /1 pod (probably stranded|at risk of not moving)[\s\S]*not certain/,
    );
    expect(format(rehearsalOf([nodes('a1', 'a2'), pod('bare', 'a1')], drain))).not.toContain('not certain');
  });

  it("tells for an outage what a StatefulSet's pods wait for", () => {
    expect(format(rehearsalOf(troubled(), { type: 'outage', zone: 'c' }))).toContain('out-of-service');
    expect(format(rehearsalOf(troubled(), { type: 'drain', zone: 'c' }))).not.toContain('out-of-service');
  });

  it('claims nothing of a state without nodes', () => {
    const report = format(rehearsalOf([pod('bare', 'a1')]));
    expect(report).toMatch(/not evaluated[\s\S]*has no Nodes/i);
    expect(report).not.toMatch(/Spare nodes|to leave/);
  });
});

it('a rehearsal as text fits a screen, however many pods and causes it has', () => {
  expect(asText(large()).split('\n').length).toBeLessThan(24);
  const classes = times(30, (i) => deployment(`app${i}`, ['a1', 'a2'], { cpu: '1m', priorityClassName: `class${i}` }));
  const lines = asText(rehearsalOf([nodes('a1', 'a2'), classes], { type: 'drain', nodes: ['a1'] })).split('\n');
  expect(lines.length).toBeLessThan(40);
});

it('the manual shows a real report', () => {
  const rehearsal = rehearsalOf(troubled());
  expect(exampleUnder('docs/rehearsals.md', 'The report')).toBe(asText(rehearsal).replace(/^test:/, 'prod:'));
});

describe('a rehearsal as HTML', () => {
  it('marks each pod on its node, by zone, with a sign and in words', () => {
    const words = rehearsalAsHtml(rehearsalOf(troubled()))
      .replace(/<[^>]*>/g, '')
      .replace(/\s+/g, ' ');
    expect(words).toMatch(/Zone a 2 nodes ?a1 cannot be emptied.*B data\/queue-0 blocked→ data\/orders-0.*Zone b/);
    expect(words).toContain('D data/search-0 stranded, losing data');
    expect(words).toContain('L data/debug lost');
  });

  it('has every pod of a large cluster, and a tile for each node that leads to them', () => {
    const page = rehearsalAsHtml(large());
    const targets = [...page.matchAll(/href="#([^"]+)"/g)].map(([, id]) => id);
    expect(new Set(targets).size).toBe(60);
    expect(targets.filter((id) => !page.includes(`id="${id}"`))).toEqual([]);
    expect(page.match(/data\/app\d+-0/g)).toHaveLength(60);
  });

  it('loads nothing', () => {
    expect(rehearsalAsHtml(large())).not.toMatch(/<(script|link|img)|url\(|@import|https?:|href="[^#]/);
  });
});

describe('hostile names stay text', () => {
  const NAME = 'x"\'><script>alert(1)</script>`|[a](//b) @all\u001b[2J\u202e\n::error::y';
  const hostile = (amount) => {
    const hosts = times(amount, (i) => node(`${NAME}${i}`, { labels: { [ZONE]: NAME } }));
    const { name } = hosts[0].metadata;
    const rehearsal = rehearsalOf([
      hosts,
      statefulSet(NAME, [name], { disks: 'kubernetes.io/hostname', terminationGracePeriodSeconds: 999 }),
      [deployment(`${NAME}d`, [name]), budget(`${NAME}d`, { minAvailable: 1 })],
    ]);
    const [cluster] = rehearsal.clusters;
    const clusters = [{ ...cluster, name: NAME, unchecked: [NAME], spareNodes: [{ zone: NAME, count: 1 }] }];
    return { ...rehearsal, scenario: { ...UPGRADE, zone: NAME, selector: NAME }, clusters, failed: [NAME] };
  };

  it.each([...FORMATS, ['json', rehearsalAsJson]])('in %s, for a terminal and a CI log', (_, format) => {
    const report = format(hostile(2));
    expect(report).toContain('alert(1)');
    expect(report.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(report).not.toMatch(/^\s*::/m);
  });

  it('in JSON, unchanged', () => {
    expect(JSON.parse(rehearsalAsJson(hostile(2))).clusters[0].name).toBe(NAME);
  });

  it('in Markdown', () => {
    const outsideCode = rehearsalAsMarkdown(hostile(2)).replace(/`` .*? ``/g, '');
    expect(outsideCode).not.toMatch(/<script|`|\]\(|@all/);
  });

  it.each([2, 30])('in HTML, with %i nodes', (amount) => {
    expect(rehearsalAsHtml(hostile(amount))).not.toMatch(/<script|x"/);
  });
});
