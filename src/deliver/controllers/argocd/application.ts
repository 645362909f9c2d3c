import { timeAt } from '../../../core/yaml/location.js';
import { APPLICATION } from '../../owners/apps.js';
import type { AppKind } from '../app-kind.js';
import { automation, passwordRisks, recreation } from './edit-hazards.js';

export const application: AppKind = {
  kind: APPLICATION,
  syncedAt: (app) => timeAt(app, 'status', 'history', 0, 'deployedAt'),
  obstacleTo: (changes, app, live, built) => automation(changes, app) ?? recreation(changes, live, built),
  risksTo: passwordRisks,
};
