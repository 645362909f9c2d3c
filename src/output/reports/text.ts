import type { NonEmpty } from '../../core/base/collections.js';
import { idOf } from '../../core/kube/identity.js';
import { writeKubernetesYaml } from '../../core/kube/write-yaml.js';
import type { ClusterPlan, FieldChange, Plan, PlannedChange, SyncChange } from '../../core/plan/plan.js';
import type { Explanation } from '../../engine/plan/explanation.js';
import { indented, type Style } from './style.js';
import type { Listed } from './wording.js';
import {
  diffLinesOf,
  effectOf,
  effectOfSync,
  groupAlike,
  nameIn,
  pendingNote,
  quotingOnce,
  remarksOn,
  SYNC_TITLE,
  stageLine,
  totalsOf,
  withRemedy,
} from './wording.js';

export function planAsText({ clusters, rollouts }: Plan, style: Style): string {
  const stages = rollouts.map(({ policy, stages }) => [
    style.bold(`Stages of ${policy}`),
    ...stages.map((stage) => `  ${style.plain(stageLine(stage))}`),
  ]);
  const blocks = [...clusters.flatMap((cluster) => clusterBlocks(cluster, style)), ...stages];
  return blocks.map((lines) => `${lines.join('\n')}\n`).join('\n');
}

function clusterBlocks(cluster: ClusterPlan, style: Style): string[][] {
  const { name, changes, held, waiting, excepted, withdrawn, findings, notEvaluated, partlyEvaluated, steps, wave } =
    cluster;
  const section = (title: string, blocks: string[][]) =>
    blocks.map((block, i) => (i === 0 ? [style.bold(title), ...block] : block));
  const entries = (title: string, list: readonly Listed[]) =>
    section(
      title,
      quotingOnce(groupAlike(list, ({ message, policy }) => [message, policy])).map((group) =>
        entryLines(group, style),
      ),
    );
  const lines = (title: string, texts: readonly string[], paint = style.plain) =>
    section(title, texts.length > 0 ? [texts.flatMap((text) => indented(text, '  ', paint))] : []);

  const pending = pendingNote(changes);
  return [
    [`${style.bold(`${name}:`)} ${totalsOf([cluster]).join(', ')}`, ...(pending ? [style.dim(pending)] : [])],
    ...groupAlike(changes, (change) => [change.route, change.risks, remarksOn(change)]).map((group) =>
      changeLines(group, style),
    ),
    ...section(SYNC_TITLE, [
      ...cluster.syncChanges.map((change) => syncLines(change, style)),
      ...cluster.syncNotes.map((note) => indented(note, '  ', style.yellow)),
    ]),
    ...lines('Risks', cluster.risks, style.yellow),
    ...entries('Held', held),
    ...entries('Waiting', waiting),
    ...lines(
      `Wave of ${wave?.maxWorkloads}`,
      wave?.inFlight.map(({ object, isStuck, message }) => `${idOf(object)}: ${isStuck ? 'stuck, ' : ''}${message}`) ??
        [],
    ),
    ...entries('Excepted', excepted),
    ...entries('Withdrawn', withdrawn),
    ...entries('Findings', findings),
    ...lines(
      'Not evaluated',
      notEvaluated.map(({ policy, message }) => `${policy}: ${withRemedy(message)}`),
      style.yellow,
    ),
    ...lines(
      'Partly evaluated',
      partlyEvaluated.map(({ policy, message }) => `${policy}: ${message}`),
      style.dim,
    ),
    ...lines('To do', steps),
  ];
}

function fieldLines(fields: readonly FieldChange[], style: Style): string[] {
  return fields.flatMap((field) => [
    `    ${style.plain(field.path)}${field.policy && `  ${style.dim(field.policy)}`}`,
    ...diffLinesOf(field).map(
      ({ sign, text }) => `      ${(sign === '-' ? style.red : style.green)(`${sign} ${text}`)}`,
    ),
  ]);
}

function changeLines(group: NonEmpty<PlannedChange>, style: Style): string[] {
  const [first] = group;
  return [
    ...group.map(
      (change) => `  ${style.bold(nameIn(undefined, change.object, change.claim))}  ${style.dim(effectOf(change))}`,
    ),
    ...fieldLines(first.fields, style),
    ...first.risks.map((risk) => `    ${style.yellow(`! ${risk}`)}`),
    ...remarksOn(first).flatMap((remark) => indented(remark, '    ', style.plain)),
  ];
}

function syncLines(change: SyncChange, style: Style): string[] {
  return [
    `  ${style.bold(idOf(change.object))}  ${style.dim(effectOfSync(change))}`,
    ...fieldLines(change.fields, style),
    ...change.risks.map((risk) => `    ${style.yellow(`! ${risk}`)}`),
  ];
}

function entryLines(group: NonEmpty<Listed>, style: Style): string[] {
  const [{ fields = [], message }] = group;
  return [
    ...group.map(
      ({ object, reason, policy, file }) =>
        `  ${style.bold(idOf(object))}  ${style.dim([reason ?? policy, file].filter(Boolean).join(', '))}`,
    ),
    ...fieldLines(fields, style),
    ...indented(message, '    ', style.plain),
  ];
}

export function explanationAsText(
  { cluster, object, owner, route, verdicts, change, corrected }: Explanation,
  style: Style,
): string {
  const lines = [
    style.bold(`${cluster}: ${idOf(object)}`),
    `  Owner: ${style.plain(owner)}`,
    `  Route: ${route ?? 'none, since nothing is written for it'}`,
    '',
    style.bold('Policies'),
    ...verdicts.flatMap(({ policy, verdict, why }) =>
      indented(`${policy}: ${verdict}: ${why}`, '  ', verdict === 'not selected' ? style.dim : style.plain),
    ),
    ...(change ? ['', style.bold('Change'), ...changeLines([change], style)] : []),
    '',
    style.bold(change ? 'The object after the sync' : 'The object'),
    ...writeKubernetesYaml(corrected)
      .trimEnd()
      .split('\n')
      .map((line) => `  ${style.plain(line)}`),
  ];
  return `${lines.join('\n')}\n`;
}
