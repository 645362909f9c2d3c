import type { Problem } from '../../../core/base/problems.js';
import { collecting } from '../../../core/base/problems.js';
import { verifyOutput } from '../../project/runs/verify-output.js';
import type { CiJob } from '../job.js';
import { clustersIn } from '../job.js';
import type { PieceSet } from '../pieces.js';
import { type Judgement, whereOf } from './judgement.js';

/** Runs `verify` if the job has the credentials for it. */
export async function verifyAgainstBase(
  judgement: Judgement,
  directories: Record<'own' | 'base', string>,
  { claimed, elsewhere }: Record<'claimed' | 'elsewhere', PieceSet>,
  job: CiJob,
): Promise<void> {
  const live = await clustersIn(job, 'TRUEUP_VERIFY_KUBECONFIG');
  if (!live)
    return job.options.onWarning?.({
      where: 'TRUEUP_VERIFY_KUBECONFIG',
      message: 'is not set, so no cluster was asked for a dry run',
    });

  const own = new Set<string>();
  const verifyIn = async (directory: string) => {
    const errors: Problem[] = [];
    const { verifications = [], problems = [] } =
      (await collecting(errors, () => verifyOutput({ ...job.options, ...live, directory }))) ?? {};
    const listed = (list: 'failures' | 'skipped') =>
      verifications.flatMap(({ cluster, [list]: entries }) =>
        entries.flatMap(({ subject, message }) => {
          if (claimed.has(cluster, subject)) own.add(whereOf(cluster, subject));
          return elsewhere.has(cluster, subject) ? [] : { where: whereOf(cluster, subject), message };
        }),
      );
    return { errors: [...errors, ...problems], failures: listed('failures'), skipped: listed('skipped') };
  };

  const found = await verifyIn(directories.own);
  await judgement.weigh(
    found,
    () => verifyIn(directories.base),
    ({ where }) => own.has(where),
  );
  for (const { where, message } of found.skipped)
    if (own.has(where)) judgement.notes.push({ where, message: `not proved: ${message}` });
}
