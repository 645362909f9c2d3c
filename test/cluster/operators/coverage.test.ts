import { expect, it } from 'vitest';
import { KNOWN_OPERATORS } from '../../../src/cluster/operators/catalog.js';
import { below, parseField } from '../../../src/cluster/operators/field.js';
import { POD_FIELDS } from '../../../src/cluster/operators/operator.js';
import { isObject } from '../../../src/core/base/json.js';
import { kindOf } from '../../../src/core/kube/kinds.js';
import { cloudNativePg } from '../../system/peers/operators/cases/cloudnative-pg.ts';
import { alertmanager, prometheus, thanosRuler } from '../../system/peers/operators/cases/prometheus.ts';
import { rabbitMq } from '../../system/peers/operators/cases/rabbitmq.ts';
import { zalando } from '../../system/peers/operators/cases/zalando.ts';

/** The paths under `spec` to which a component's description may write. */
function pathsOf({ podSpec, containers = {}, volumes = [], ...component }) {
  const ofPods = Object.entries(POD_FIELDS).map(
    ([key, path]) => component[key] ?? (podSpec && path[0] === 'spec' && path.length === 2 ? below(podSpec, key) : []),
  );
  const ofContainers = Object.values(containers).map(({ image = [], resources = [] }) => [
    isObject(image) ? Object.values(image) : image,
    resources,
  ]);
  const ofVolumes = volumes.map(({ at, size = [] }) =>
    [size].flat().map((field) => (at ? `${at.replace('*', '0')}.${field}` : field)),
  );
  return [ofPods, ofContainers, ofVolumes].flat(9).map((field) => parseField(field).path.replace('/spec.', ''));
}

it.each([cloudNativePg, zalando, rabbitMq, prometheus, alertmanager, thanosRuler])(
  'every described field of $resource.kind has a case for the real operator',
  ({ resource, cases }) => {
    const { components } = KNOWN_OPERATORS.find(({ kind }) => kind === kindOf(resource));
    const tried = cases.flatMap(({ writes = [] }) => writes);
    expect(new Set(tried)).toEqual(new Set(components.flatMap(pathsOf)));
  },
);
