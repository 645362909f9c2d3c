import { withField } from '../../core/kube/field-path.js';
import { idOf } from '../../core/kube/identity.js';
import { builtFor, type Renderer } from '../../deliver/git/build/renderer.js';
import { liveRefOf } from '../../memory/memory.js';
import type { Edited } from './built-objects.js';
import { applierOf } from './built-objects.js';
import type { DryRun, Verified } from './dry-run.js';
import { describeServerRefusal } from './refusal.js';

/** Asks the API server whether it would take the budgets that charts are to make. Each `live` is the budget's workload. */
export async function verifyChartMade(
  awaited: readonly Edited[],
  renderer: Renderer,
  dryRun: DryRun,
): Promise<Verified> {
  const verified: Verified = { failures: [], skipped: [] };
  for (const { memory, app } of awaited) {
    const { apiVersion, kind, ...metadata } = liveRefOf(memory);
    const budget = { apiVersion, kind, metadata };
    const [subject, build] = [idOf(budget), await renderer.build(app, renderer.repository.tree)];
    const built = builtFor(budget, build);
    if (!built) {
      const [failure] = build.failures;
      const message = failure?.hold.message ?? 'its app no longer builds it';
      verified[failure?.isBroken === false ? 'skipped' : 'failures'].push({ subject, message });
      continue;
    }
    const object = withField(built.object, ['metadata', 'namespace'], metadata.namespace);
    const answer = (await dryRun.apply([object], applierOf(app))).get(subject);
    if (typeof answer !== 'object')
      verified.failures.push({ subject, message: describeServerRefusal(String(answer), [object], memory) });
  }
  return verified;
}
