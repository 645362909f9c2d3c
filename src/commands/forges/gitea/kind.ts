import { giteaJobIn } from '../actions.js';
import type { ForgeKind } from '../forge.js';
import { giteaOwnersBy } from './owners.js';

/** Forgejo is a fork of Gitea, with the same API. */
export const gitea: ForgeKind = {
  names: ['gitea', 'forgejo'],
  hosts: ['gitea.com', 'codeberg.org'],
  pathLength: 2,
  apiAt: (server) => `${server}/api/v1`,
  jobIn: giteaJobIn,
  ownersBy: giteaOwnersBy,
  async connect(address, token) {
    const { GiteaForge } = await import('./client.js');
    return new GiteaForge(address, token);
  },
};
