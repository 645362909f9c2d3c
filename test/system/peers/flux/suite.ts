import { beforeAll } from 'vitest';
import { useLab } from '../../cluster/lab/index.ts';
import { FLUX_PROGRAMS } from '../path.js';
import { describeWith } from '../programs.ts';

/** A suite with a cluster and Flux's controllers. It is skipped without them, or without any of `programs`. */
export function describeOnFlux(name, suite, { programs = [], prepare, env } = {}) {
  describeWith([...FLUX_PROGRAMS, ...programs], name, () => {
    if (prepare) beforeAll(prepare);
    suite(useLab({ env }));
  });
}
