import { PLACEMENT, POOL } from './cases/common.ts';
import { alertmanager, prometheus, thanosRuler } from './cases/prometheus.ts';
import { describeOperator } from './lab/index.ts';
import { tryCases, tryUndo } from './lab/try-cases.ts';

const PROMETHEUS = {
  program: 'prometheus-operator',
  runsAs: 'operator',
  launch: () => ({ args: ['--web.listen-address=127.0.0.1:0'] }),
};

describeOperator(PROMETHEUS, (lab) => {
  for (const subject of [prometheus, alertmanager, thanosRuler]) tryCases(lab, subject);
  tryUndo(lab, prometheus, { ...PLACEMENT, ...POOL });
});
