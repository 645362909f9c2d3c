import { listOf } from '../../../core/base/words.js';
import type { Audit, ClusterAudit } from '../../../engine/audit/result.js';
import { banner, page, paragraphs, section, type Tone } from '../html-page.js';
import { html, type Markup } from '../html-text.js';
import { type FindingGroup, summarize } from './summary.js';

const MOST_NAMES = 3;

const STYLE = html`<style>
  .group { border-left: 4px solid var(--tone); }
  .group h3 { margin: 0; }
  .group code { display: inline-block; margin-right: .6em; }
  .group ul { max-height: 24rem; overflow: auto; }
</style>`;

/** One page with every finding. */
export function auditAsHtml({ clusters, failed }: Audit): string {
  return page(`trueup audit: ${listOf(clusters.map(({ name }) => name))}`, STYLE, [
    failed.map((name) => html`<article>${banner('quiet', name, 'Not evaluated, because of an error', [])}</article>`),
    clusters.map(articleOf),
  ]);
}

function articleOf(cluster: ClusterAudit): Markup {
  const { verdict, tone, totals, sections, unseen, policies } = summarize(cluster);
  const cardsOf = (own: Tone, groups: readonly FindingGroup[]) => groups.map((group) => cardOf(group, own));
  return html`<article>
    ${banner(tone, cluster.name, verdict, unseen ? [...totals, unseen] : totals)}
    ${sections.map(({ heading, tone, groups }) => section(heading, cardsOf(tone, groups)))}
    ${section('Policies that trueup audit --write saves', paragraphs(policies))}
  </article>`;
}

/** Many names are folded, and so are causes that differ, each beside its name. */
function cardOf({ check, title, findings, cause, hasOneCause, fix }: FindingGroup, tone: Tone): Markup {
  const more = findings.length - MOST_NAMES;
  const line = [
    findings.slice(0, MOST_NAMES).map(({ id }) => html`<code>${id}</code> `),
    more > 0 && `and ${more} more`,
  ];
  const items = findings.map((one) => html`<li><code>${one.id}</code>${!hasOneCause && one.cause}</li>`);
  const names =
    more > 0 || !hasOneCause
      ? html`<details><summary>${line}</summary><ul>${items}</ul></details>`
      : html`<p>${line}</p>`;
  const isFixed = findings.every(({ policy }) => policy);
  return html`<div class="card group ${tone}">
    <h3>${title} <small>${check}</small></h3>${names}
    <p>${cause} <b>Fix:</b> ${isFixed ? html`<strong class="good">${fix}</strong>` : fix}</p>
  </div>`;
}
