import type { ForgeKind } from '../forge.js';
import { gitLabJobIn } from './job.js';
import { gitLabOwnersBy } from './owners.js';

export const gitlab: ForgeKind = {
  names: ['gitlab'],
  hosts: ['gitlab.com'],
  apiAt: (server) => `${server}/api/v4`,
  jobIn: gitLabJobIn,
  ownersBy: gitLabOwnersBy,
  connect: async (address, token) => new (await import('./forge.js')).GitLabForge(address, token),
};
