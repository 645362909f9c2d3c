import { listOf } from '../../../core/base/words.js';
import type { ClusterRehearsal, Rehearsal } from '../../../rehearsal/result.js';
import { banner, page, paragraphs, section } from '../html-page.js';
import { html, type Markup } from '../html-text.js';
import { NODE_MAP_STYLE, nodeMap } from './node-map.js';
import { type Affected, HINDRANCES, type SharedCause, summaryOf } from './summary.js';

const MOST_NAMES = 4;
const TONES = { safe: 'good', disruptive: 'warn', unsafe: 'bad', 'not-evaluated': 'quiet' } as const;

const STYLE = html`<style>
  .cause { display: grid; grid-template-columns: 2rem 1fr; align-items: baseline; }
  .names code { display: inline-block; margin-right: .6em; }
  .names ul { max-height: 24rem; overflow: auto; }
</style>${NODE_MAP_STYLE}`;

/** One page with every name, and the nodes by zone with their pods. */
export function rehearsalAsHtml(rehearsal: Rehearsal): string {
  const { scenario, clusters, failed } = rehearsal;
  return page(`trueup rehearse ${scenario.type}: ${listOf(clusters.map(({ name }) => name))}`, STYLE, [
    failed.map((name) => html`<article>${banner('quiet', name, 'Not evaluated, because of an error', [])}</article>`),
    clusters.map((cluster, i) => articleOf(cluster, rehearsal, `c${i}`)),
  ]);
}

function articleOf(cluster: ClusterRehearsal, rehearsal: Rehearsal, id: string): Markup {
  const { verdict, subject, totals, databases, causes, spareNodes, hindrances, notes } = summaryOf(cluster, rehearsal);
  return html`<article>
    ${banner(TONES[cluster.verdict], cluster.name, html`<strong>${verdict}</strong> ${subject}`, totals)}
    ${section('Databases', databases.length > 0 ? [html`<div class="card">${databases.map(namesOf)}</div>`] : [])}
    ${section('Causes', causes.map(causeCard))}
    ${section('Spare nodes', paragraphs(spareNodes ? [spareNodes] : []))}
    ${section(HINDRANCES, hindrances.map(causeCard))}
    ${section('Not checked', paragraphs(cluster.unchecked))}
    ${section('Notes', paragraphs(notes))}
    ${section('Nodes', nodeMap(cluster, id))}
  </article>`;
}

function causeCard({ affected, cause, fix }: SharedCause, i: number): Markup {
  return html`<div class="card cause"><b>${i + 1}.</b>
    <div>${affected.map(namesOf)}<p>${cause}</p><p><b>Fix:</b> ${fix}</p></div>
  </div>`;
}

/** Many names are folded, and so are causes that differ, each beside its name. */
function namesOf({ title, isGrave, effects, see }: Affected): Markup {
  const head = html`<strong class="${isGrave ? 'bad' : 'warn'}">${title}:</strong> `;
  const names = effects.slice(0, MOST_NAMES).map(({ name }) => html`<code>${name}</code> `);
  const more = effects.length - MOST_NAMES;
  const line = [head, names, more > 0 && html`and&nbsp;${more}&nbsp;more `, see && html`<small>(${see})</small>`];
  const isShared = effects.every(({ cause }) => cause === effects[0].cause);
  if (more <= 0 && isShared) return html`<p class="names">${line}</p>`;
  const items = effects.map(({ name, cause }) => html`<li><code>${name}</code>${!isShared && cause}</li>`);
  return html`<details class="names"><summary>${line}</summary><ul>${items}</ul></details>`;
}
