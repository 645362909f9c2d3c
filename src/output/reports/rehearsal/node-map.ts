import { groupBy, memoized, sortBy } from '../../../core/base/collections.js';
import { count } from '../../../core/base/words.js';
import { idOf } from '../../../core/kube/identity.js';
import type { ClusterRehearsal, NodeFate, PodFate, WorkloadHarm } from '../../../rehearsal/result.js';
import { type Content, html, type Markup } from '../html-text.js';
import { effectOnPod, effectOnWorkload } from './effects.js';

/** With more nodes, each zone starts with one tile for each node, and the nodes' pods are folded. */
const MOST_UNFOLDED = 24;

/** The worst first. Each has a sign of its own, so that none depends on its colour. */
const MARKS = {
  data: { sign: 'D', tone: 'bad', words: 'loses data' },
  stranded: { sign: 'S', tone: 'bad', words: 'stranded' },
  lost: { sign: 'L', tone: 'bad', words: 'lost' },
  blocked: { sign: 'B', tone: 'bad', words: 'blocked' },
  disrupted: { sign: '!', tone: 'warn', words: 'moves, with downtime or a risk' },
  moves: { sign: '→', tone: 'good', words: 'moves' },
  stays: { sign: '·', tone: 'quiet', words: 'stays' },
} as const;
const ORDER = Object.keys(MARKS) as Mark[];

type Mark = keyof typeof MARKS;

interface MarkedPod {
  readonly name: string;
  readonly mark: Mark;
  readonly remark?: string;
}

interface MarkedNode extends NodeFate {
  readonly id: string;
  /** The worst first. */
  readonly pods: readonly MarkedPod[];
  /** That of its worst pod. */
  readonly mark: Mark;
}

export const NODE_MAP_STYLE = html`<style>
  .mark { display: inline-block; width: 1.3rem; border: 1px solid var(--tone); border-radius: 3px; color: var(--tone);
    font: bold .8rem/1.15rem system-ui, sans-serif; text-align: center; text-decoration: none; }
  .mark.bad { background: var(--tone); color: var(--card); }
  .mark.warn { border-radius: 50%; }
  .mark.good, .mark.quiet, .tiles .warn { border-color: var(--line); }
  .legend span { margin-right: 1rem; white-space: nowrap; }
  .zones { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)); gap: 1.2rem; margin-top: 1rem; }
  .tiles { display: flex; flex-wrap: wrap; gap: 3px; margin-bottom: .7rem; }
  .node { padding: .4rem .7rem; }
  .node.bad { border-left: 5px solid var(--tone); }
  .node.stays { background: none; border-style: dashed; }
  .node ul { padding: 0; list-style: none; }
  .node li { padding: .1rem 0 .1rem 1.6rem; }
  .node li .mark { margin-left: -1.6rem; }
  .tally { display: block; margin-top: .2rem; font-size: .85rem; }
  .tally span { margin-right: .6rem; white-space: nowrap; }
  .node[open] .tally { display: none; }
  .rest { margin-top: .5rem; }
</style>`;

/** The nodes by zone with their pods. `id` is the start of the ids of its elements. */
export function nodeMap(cluster: ClusterRehearsal, id: string): Markup[] {
  const nodes = markedNodesOf(cluster, id);
  if (nodes.length === 0) return [];
  const isLarge = nodes.length > MOST_UNFOLDED;
  const used = new Set(nodes.flatMap(({ pods }) => pods.map(({ mark }) => mark)));
  const legend = ORDER.filter((mark) => used.has(mark)).map(
    (mark) => html`<span>${signOf(mark)} ${MARKS[mark].words}</span> `,
  );
  const zones = sortBy(
    groupBy(nodes, ({ zone }) => zone),
    ([zone]) => zone ?? '',
  );
  return [
    html`<p class="legend">${legend}${isLarge && html`<small>A tile is a node, marked like its worst pod.</small>`}</p>`,
    html`<div class="zones">${zones.map(([zone, own]) => zoneColumn(zone, own, isLarge))}</div>`,
  ];
}

function markedNodesOf({ nodes, pods, workloads }: ClusterRehearsal, id: string): MarkedNode[] {
  const leaving = groupBy(pods, ({ node }) => node);
  const harms = new Map(workloads.map((harm) => [idOf(harm.workload), harm]));
  return nodes.map((node, i) => {
    const marked = [
      ...(leaving.get(node.name) ?? []).map((pod) => markedPodOf(pod, pod.workload && harms.get(idOf(pod.workload)))),
      ...node.otherPods.map((name): MarkedPod => ({ name, mark: 'stays' })),
    ].sort(worstFirst);
    return { ...node, id: `${id}-n${i}`, pods: marked, mark: marked[0]?.mark ?? 'stays' };
  });
}

function markedPodOf(fate: PodFate, harm: WorkloadHarm | undefined): MarkedPod {
  const { pod: name, outcome } = fate;
  // A blocked pod stays where it is, so it has no part in its workload's harm.
  const effects = [effectOnPod(fate), harm && outcome !== 'blocked' && effectOnWorkload(harm)];
  const remark = effects.flatMap((effect) => (effect ? effect.label : [])).join(', ');
  if (harm?.harm === 'loses-data' && outcome !== 'blocked') return { name, mark: 'data', remark };
  return { name, mark: outcome === 'moves' && remark ? 'disrupted' : outcome, remark };
}

function worstFirst(a: { mark: Mark }, b: { mark: Mark }): number {
  return ORDER.indexOf(a.mark) - ORDER.indexOf(b.mark);
}

function zoneColumn(zone: string | undefined, nodes: readonly MarkedNode[], isLarge: boolean): Markup {
  const title = html`<h3>${zone === undefined ? 'No zone' : `Zone ${zone}`} <small>${count(nodes.length, 'node')}</small></h3>`;
  if (!isLarge) return html`<div>${title}${nodes.map((node) => nodeCard(node, node.mark !== 'stays'))}</div>`;
  const tiles = nodes.map(
    ({ id, name, mark }) =>
      html`<a class="mark ${MARKS[mark].tone}" href="#${id}" title="${name}">${MARKS[mark].sign}</a>`,
  );
  const cards = nodes.toSorted(worstFirst).map((node) => nodeCard(node, false));
  const shown = Math.min(MOST_UNFOLDED / 2, nodes.filter(({ mark }) => MARKS[mark].tone === 'bad').length);
  const rest = cards.slice(shown);
  return html`<div>${title}<div class="tiles">${tiles}</div>${cards.slice(0, shown)}
    ${rest.length > 0 && html`<details class="rest"><summary>${count(rest.length, shown > 0 ? 'more node' : 'node')}</summary>${rest}</details>`}
  </div>`;
}

function nodeCard({ id, name, outcome, pods, mark }: MarkedNode, isOpen: boolean): Markup {
  const tally = [...groupBy(pods, (pod) => pod.mark)].map(
    ([one, { length }]) => html`<span>${signOf(one)} ${length}</span> `,
  );
  const items = pods.map(
    (pod): Content =>
      html`<li>${signOf(pod.mark)} <code>${pod.name}</code>${pod.remark && html` <small>${pod.remark}</small>`}`,
  );
  const state = { stays: 'stays', goes: '', blocked: 'cannot be emptied' }[outcome];
  // The id is on the list, since a link unfolds only what is around its target.
  return html`<details class="card node ${MARKS[mark].tone} ${outcome}"${isOpen && html` open`}>
    <summary><b>${name}</b> <small>${state}</small><span class="tally">${tally}</span></summary>
    <ul id="${id}">${items}</ul>
  </details>`;
}

const signOf = memoized((mark: Mark) => html`<b class="mark ${MARKS[mark].tone}">${MARKS[mark].sign}</b>`);
