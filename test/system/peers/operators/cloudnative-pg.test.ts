import { cloudNativePg } from './cases/cloudnative-pg.ts';
import { PLACEMENT, POOL, SPREAD } from './cases/common.ts';
import { CLOUDNATIVE_PG } from './lab/cloudnative-pg.ts';
import { describeOperator } from './lab/index.ts';
import { tryCases, tryLargerClaim, tryUndo } from './lab/try-cases.ts';

describeOperator(CLOUDNATIVE_PG, (lab) => {
  tryCases(lab, cloudNativePg);
  tryUndo(lab, cloudNativePg, { ...PLACEMENT, ...POOL, 'spec.topologySpreadConstraints': SPREAD });
  tryLargerClaim(lab, cloudNativePg, (size) => ({ storage: { size } }));
});
