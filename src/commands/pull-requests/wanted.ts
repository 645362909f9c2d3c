import { join, resolve } from 'node:path';
import { groupBy, perObject } from '../../core/base/collections.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { homeNamespaceOf, idOf, refOf } from '../../core/kube/identity.js';
import { policiesOf, touches } from '../../core/plan/change.js';
import type { Decision } from '../../engine/plan/decision.js';
import type { Survey } from '../../engine/survey.js';
import { entryFileOf } from '../../memory/file-names.js';
import type { Inputs } from '../project/inputs.js';
import type { Synthesis } from '../project/runs/synthesis.js';
import { synthesize } from '../project/runs/synthesis.js';
import type { Piece } from './pieces.js';
import { PieceSet, piecesAmong, piecesIn, proposedIn } from './pieces.js';

/** A piece that the plan of the whole project delivers, with all that decides its pull request. */
export interface WantedPiece extends Piece {
  /** The absolute path of the file that a reviewer would read: the app's, or else the manifest. */
  readonly file: string;
  /** An edit that puts back what the record has already leaves no trace there. */
  readonly isRecorded: boolean;
  readonly protectsVolume: boolean;
  /** What one policy does for one selected object goes together, such as a workload's change and its ConfigMap's. */
  readonly subject: Subject;
}

interface Subject {
  readonly policy: string;
  readonly namespace?: string;
  readonly stage?: string;
  readonly file: string;
  readonly restarts: boolean;
}

export interface WholePlan extends Synthesis {
  readonly pieces: readonly WantedPiece[];
  /** For the plans of its parts, which then need not read the states or run the policies again. */
  readonly inputs: Inputs;
}

/** What only the planner knows of a target. */
interface Sighting {
  readonly file?: string;
  readonly fresh: readonly Piece[];
  readonly subjects: ReadonlyMap<string, Omit<Subject, 'policy' | 'file'> & { readonly file?: string }>;
}

/**
 * Plans the whole project once. Waves and rehearsals so count all pull requests together, and those can merge in any order.
 * @throws InputError
 */
export async function wantedBy(inputs: Inputs, proposed: readonly Piece[]): Promise<WholePlan> {
  const { root, out } = inputs.project;
  const inRequests = new PieceSet(proposed);
  const partIn: Inputs['partIn'] = (cluster) => ({
    share: { takes: () => true, has: (id, policy) => inRequests.has(cluster, id, policy) },
    proposed: proposedIn(cluster, proposed),
  });
  const surveyed = new Map<string, Pick<Survey, 'store' | 'site' | 'evaluation'>>();
  const sightings = new Map<string, Map<string, Sighting>>();
  const synthesis = await synthesize(
    { ...inputs, partIn },
    {
      observe(survey, decisions) {
        const { store, site, evaluation } = survey;
        surveyed.set(site.name, { store, site, evaluation });
        sightings.set(site.name, sightingsIn(survey, decisions));
      },
    },
  );

  const recorded = piecesIn(synthesis.changes, out);
  const inRecord = new PieceSet(recorded);
  const fresh = [...sightings]
    .filter(([cluster]) => !synthesis.plan.failed.includes(cluster))
    .flatMap(([, own]) => [...own.values()].flatMap((one) => one.fresh));
  const waiting = new PieceSet(piecesAmong(synthesis.plan, (cluster) => cluster.waiting));
  const protecting = new Set(
    synthesis.plan.clusters.flatMap(({ name, changes }) =>
      changes.filter(({ volume }) => volume?.becomes === 'protected').map(({ object }) => `${name} ${idOf(object)}`),
    ),
  );
  const all = [
    ...recorded.filter((piece) => !piece.isUpkeep || waiting.lacks(piece)),
    ...fresh.filter(({ cluster, object }) => !inRecord.has(cluster, idOf(object))),
  ];
  const pieces = [...groupBy(all, ({ cluster, object }) => `${cluster} ${idOf(object)}`)].flatMap(([name, own]) =>
    own.map((piece): WantedPiece => {
      const { cluster, object, memory } = piece;
      const sighting = sightings.get(cluster)?.get(idOf(object));
      const policy = piece.isUpkeep ? own[0].policy : piece.policy;
      const subject = sighting?.subjects.get(policy) ?? sighting?.subjects.get('');
      const file = sighting?.file
        ? resolve(root, sighting.file)
        : join(out, cluster, memory?.file ?? entryFileOf(object));
      return {
        ...piece,
        file,
        isRecorded: inRecord.includes(piece),
        protectsVolume: protecting.has(name),
        subject: {
          namespace: object.namespace,
          restarts: false,
          ...subject,
          policy,
          file: subject?.file ? resolve(root, subject.file) : file,
        },
      };
    }),
  );
  return { ...synthesis, pieces, inputs: { ...inputs, surveyed } };
}

function sightingsIn({ site, stageOf }: Survey, decisions: readonly Decision[]): Map<string, Sighting> {
  const decisionOn = new Map(decisions.map((decision) => [decision.target.live, decision]));
  const restartersIn = perObject((decision: Decision) => decision.restarters());
  const restarts = (decision: Decision | undefined, policy: string) =>
    Boolean(decision && restartersIn(decision).some((one) => !('policy' in one) || one.policy.name === policy));

  const sight = (decision: Decision): Sighting => {
    const { target, delivery } = decision;
    const subjectOf = (policy: string, object: AnyObject) =>
      [
        policy,
        {
          namespace: homeNamespaceOf(object) ?? homeNamespaceOf(target.live),
          stage: stageOf(object),
          file: decisionOn.get(object)?.delivery?.file,
          restarts: restarts(decision, policy) || restarts(decisionOn.get(object), policy),
        },
      ] as const;
    const fresh = delivery?.file ? delivery.fresh : [];
    return {
      file: delivery?.file,
      fresh: policiesOf(fresh).map((policy) => ({
        cluster: site.name,
        object: refOf(target.live),
        policy,
        fields: (delivery?.memory?.fields ?? []).filter(({ path }) => touches(fresh, path)),
      })),
      // The entry without a name is for the policies that wrote to the object once, and no longer select it.
      subjects: new Map([
        subjectOf('', target.live),
        ...target.intents.map((one) => subjectOf(one.policy.name, one.subject)),
      ]),
    };
  };
  return new Map(decisions.map((decision) => [idOf(decision.target.live), sight(decision)]));
}
