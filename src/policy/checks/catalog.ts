import type { AuditCheck } from '../api.js';
import { blockingBudget } from './blocking-budget.js';
import { cannotRestart } from './cannot-restart.js';
import { claimRetention } from './claim-retention.js';
import { deleteClass } from './delete-class.js';
import { deleteVolume } from './delete-volume.js';
import { fleetingData } from './fleeting-data.js';
import { idleBudget } from './idle-budget.js';
import { latestImage } from './latest-image.js';
import { leftOverClaim } from './left-over-claim.js';
import { missingSecret } from './missing-secret.js';
import { noBudget } from './no-budget.js';
import { noOwner } from './no-owner.js';
import { noPriority } from './no-priority.js';
import { noProbe } from './no-probe.js';
import { noRequests } from './no-requests.js';
import { noSpareNode } from './no-spare-node.js';
import { noSpareZone } from './no-spare-zone.js';
import { notReady } from './not-ready.js';
import { oneNode } from './one-node.js';
import { oneZone } from './one-zone.js';
import { releasedVolume } from './released-volume.js';
import { scalesTooLow } from './scales-too-low.js';
import { shortShutdown } from './short-shutdown.js';
import { singleReplica } from './single-replica.js';
import { slowDrain } from './slow-drain.js';
import { stuckUpgrade } from './stuck-upgrade.js';
import { twoBudgets } from './two-budgets.js';
import { unboundClaim } from './unbound-claim.js';
import { unusedClaim } from './unused-claim.js';
import { unusedVolume } from './unused-volume.js';
import { weakNode } from './weak-node.js';

/** The built-in checks. Findings of the same harm come in this order. */
export const CHECKS: readonly AuditCheck[] = [
  fleetingData,
  claimRetention,
  deleteVolume,
  deleteClass,
  unboundClaim,
  releasedVolume,
  cannotRestart,
  missingSecret,
  notReady,
  weakNode,
  singleReplica,
  oneNode,
  oneZone,
  noSpareNode,
  noSpareZone,
  shortShutdown,
  blockingBudget,
  twoBudgets,
  stuckUpgrade,
  noBudget,
  noOwner,
  scalesTooLow,
  slowDrain,
  latestImage,
  noRequests,
  noProbe,
  noPriority,
  leftOverClaim,
  unusedClaim,
  unusedVolume,
  idleBudget,
];
